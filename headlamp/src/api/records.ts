/** Records: the RecordSets, and the ledger's entries that no RecordSet stands for. */

import { useMemo } from 'react';
import {
  DNS_RECORD,
  type DnsRecord,
  GROUP,
  HELD,
  type RecordSet,
  type Zone,
} from '../rules/objects.ts';
import { entryRow, type RecordRow, recordSetRow } from '../rules/rows.ts';
import type { Query } from './hooks.ts';

/** Longer names are hashed in labels. */
const LABEL_LENGTH = 63;

/** A source's entry has the `home` label. Any other has its RecordSet, or is held. */
export function entryQueries(zone?: Zone): Query[] {
  const labels = [`${GROUP}/zone-namespace${zone ? `=${zone.metadata.namespace}` : ''}`];
  if (zone && zone.metadata.name.length <= LABEL_LENGTH) {
    labels.push(`${GROUP}/zone-name=${zone.metadata.name}`);
  }
  return [`${GROUP}/home`, `!${GROUP}/home,${HELD}`].map(which => ({
    kind: DNS_RECORD,
    labelSelector: [...labels, which].join(','),
  }));
}

/** An object that has not changed keeps its row. */
const made = new WeakMap<object, RecordRow>();

function rowsOf<T extends object>(objects: T[], make: (object: T) => RecordRow): RecordRow[] {
  return objects.map(object => {
    if (!made.has(object)) made.set(object, make(object));
    return made.get(object) as RecordRow;
  });
}

export function useRecordRows(recordSets: RecordSet[], entries: DnsRecord[]): RecordRow[] {
  return useMemo(
    () => [...rowsOf(recordSets, recordSetRow), ...rowsOf(entries, entryRow)],
    [recordSets, entries],
  );
}
