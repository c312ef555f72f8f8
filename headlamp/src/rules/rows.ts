/** What the tables show of an object, and their order. */

import {
  descriptionOf,
  type DnsRecord,
  keyOf,
  type RecordSet,
  type Resource,
  target,
} from './objects.ts';
import { type Phase, PHASES, type State, stateOf, stateOfEntry } from './state.ts';

export interface Row {
  name: string;
  state: State;
  /** In lower case, what the filter looks through. */
  text: string;
}

export interface ObjectRow<T extends Resource = Resource> extends Row {
  object: T;
}

export interface RecordRow extends Row {
  type: string;
  ttl?: number;
  values: string[];
  /** `namespace/name`. */
  zone: string;
  /** `kind/namespace/name`, with the kind in lower case. */
  holder: string;
  description: string;
}

export function objectRow<T extends Resource>(object: T): ObjectRow<T> {
  const state = stateOf(object);
  const words = [keyOf(object), descriptionOf(object), JSON.stringify(object.spec)];
  return { object, name: object.metadata.name, state, text: searchable(state, words) };
}

export function recordSetRow(object: RecordSet): RecordRow {
  const { spec } = object;
  return recordRow({
    name: spec.name,
    type: typeText(spec.type, spec.setIdentifier),
    ttl: spec.ttl,
    values: valuesOf(object),
    zone: target(object, spec.zoneRef),
    holder: `recordset/${keyOf(object)}`,
    description: descriptionOf(object),
    state: stateOf(object),
  });
}

export function entryRow(entry: DnsRecord): RecordRow {
  const endpoint = entry.spec?.endpoint ?? {};
  const { name = endpoint.dnsName ?? '', zone = '', resource = '' } = endpoint.labels ?? {};
  return recordRow({
    name,
    type: typeText(endpoint.recordType ?? '', endpoint.setIdentifier),
    ttl: endpoint.recordTTL,
    values: endpoint.targets?.length ? endpoint.targets : [endpoint.labels?.options ?? ''],
    zone,
    holder: resource,
    description: '',
    state: stateOfEntry(entry),
  });
}

/** In the order of a zone file's fields. An alias has only its options. */
export function valuesOf({ spec }: RecordSet): string[] {
  const values = [
    spec.a?.addresses,
    spec.aaaa?.addresses,
    spec.caa?.records.map(it => `${it.flags} ${it.tag} "${it.value}"`),
    spec.cname && [spec.cname.target],
    spec.mx?.records.map(it => `${it.preference} ${it.exchange}`),
    spec.ns?.nameServers,
    spec.ptr?.targets,
    spec.srv?.records.map(it => `${it.priority} ${it.weight} ${it.port} ${it.target}`),
    spec.txt?.values,
  ].flatMap(some => some ?? []);
  return values.length === 0 && spec.options ? [JSON.stringify(spec.options)] : values;
}

function typeText(type: string, setIdentifier?: string): string {
  return setIdentifier ? `${type} (${setIdentifier})` : type;
}

function recordRow(row: Omit<RecordRow, 'text'>): RecordRow {
  const words = [row.name, row.type, row.zone, row.holder, row.description, ...row.values];
  return { ...row, text: searchable(row.state, words) };
}

function searchable(state: State, words: string[]): string {
  return [state.phase, state.reason, ...words].join('\n').toLowerCase();
}

export function worstFirst<T extends Row>(rows: T[]): T[] {
  const rank = (row: Row): number => PHASES.indexOf(row.state.phase);
  const byName = (a: Row, b: Row): number => Number(a.name > b.name) - Number(a.name < b.name);
  return rows.toSorted((a, b) => rank(a) - rank(b) || byName(a, b));
}

/** The rows that have every word of `query`. */
export function matching<T extends Row>(rows: T[], query: string): T[] {
  const words = query.toLowerCase().split(/\s+/);
  return rows.filter(row => words.every(word => row.text.includes(word)));
}

export function tally(rows: Row[]): [Phase, number][] {
  return PHASES.map(phase => [phase, rows.filter(row => row.state.phase === phase).length]);
}
