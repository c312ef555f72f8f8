/** The schema of a form: the CRD's, with the Provider's put in place of the opaque fields. */

import type {
  Json,
  JsonObject,
  Provider,
  ProviderRef,
  ProviderVersion,
  Schema,
} from './objects.ts';

interface Layout {
  section: 'zone' | 'zoneClass' | 'recordSet';
  /** These come first, in this order. */
  first: string[];
  fixed: string[];
}

const BODIES = ['a', 'aaaa', 'caa', 'cname', 'mx', 'ns', 'ptr', 'srv', 'txt'];

const LAYOUTS: Record<string, Layout | undefined> = {
  Zone: {
    section: 'zone',
    first: ['domainName', 'zoneClassRef', 'provider', 'allowedRecordSets'],
    fixed: ['domainName', 'zoneClassRef', 'provider'],
  },
  ZoneClass: {
    section: 'zoneClass',
    first: ['provider', 'controllerName', 'identityRef', 'parameters'],
    fixed: ['provider', 'controllerName'],
  },
  RecordSet: {
    section: 'recordSet',
    first: ['zoneRef', 'provider', 'name', 'type', ...BODIES, 'ttl', 'options', 'setIdentifier'],
    fixed: ['zoneRef', 'provider', 'name', 'type', 'setIdentifier'],
  },
};

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The paths that cannot be edited once the object exists. */
export function fixedPaths(kind: string): string[] {
  return (LAYOUTS[kind]?.fixed ?? []).map(field => `spec.${field}`);
}

export function versionOf(
  providers: Provider[],
  ref?: Partial<ProviderRef>,
): ProviderVersion | undefined {
  const provider = providers.find(it => it.metadata.name === ref?.name);
  return provider?.spec.versions.find(it => it.name === ref?.version);
}

export function formSchema(
  kind: string,
  crd: Schema,
  spec: JsonObject,
  providers: Provider[],
): Schema {
  const layout = LAYOUTS[kind];
  if (!layout) return crd;
  const ref = spec.provider as Partial<ProviderRef> | undefined;
  const section = versionOf(providers, ref)?.[layout.section];
  const fields = Object.entries(crd.properties ?? {}).flatMap(([name, own]) => {
    const provided = section?.schemas?.[name]?.openAPIV3Schema;
    const isOtherBody = BODIES.includes(name) && name !== bodyOf(spec);
    // What the object has is always shown, so that it can be removed.
    if (spec[name] === undefined && (isOtherBody || (provided && takesNothing(provided))))
      return [];
    const types = name === 'type' && section?.supportedTypes?.length;
    return {
      name,
      schema: {
        ...(provided ? { description: own.description, ...provided } : own),
        ...(types && { enum: section.supportedTypes }),
      },
    };
  });
  const rank = (name: string): number => [...layout.first, name].indexOf(name);
  fields.sort((a, b) => rank(a.name) - rank(b.name));
  return { ...crd, properties: Object.fromEntries(fields.map(it => [it.name, it.schema])) };
}

/** Whether `properties` has all the fields that there are. */
export function isClosed(schema: Schema): boolean {
  const isOpen = schema.additionalProperties || schema['x-kubernetes-preserve-unknown-fields'];
  return !isOpen && (schema.properties !== undefined || schema.additionalProperties === false);
}

function takesNothing(schema: Schema): boolean {
  return schema.additionalProperties === false && !Object.keys(schema.properties ?? {}).length;
}

function bodyOf(spec: JsonObject): string {
  return String(spec.type).toLowerCase();
}

/** A RecordSet's spec with an empty body of its type, and no other. */
export function withBodyOfType(crd: Schema, spec: JsonObject): JsonObject {
  const body = crd.properties?.[bodyOf(spec)];
  const rest = Object.entries(spec).filter(([name]) => !BODIES.includes(name));
  return { ...Object.fromEntries(rest), ...(body && { [bodyOf(spec)]: blank(body) }) };
}

/** The least value to start from: required objects and lists are there, with nothing filled in. */
export function blank(schema: Schema): Json {
  if (schema.type === 'array') return [blank(schema.items ?? {})];
  if (schema.type !== 'object' && !schema.properties) return '';
  const required = Object.entries(schema.properties ?? {}).filter(
    ([name, field]) => schema.required?.includes(name) && /object|array/.test(field.type ?? ''),
  );
  return Object.fromEntries(required.map(([name, field]) => [name, blank(field)]));
}

/** Whether every required field has something in it. */
export function isFilledIn(schema: Schema, value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.every(item => isFilledIn(schema.items ?? {}, item));
  if (!isObject(value)) return value !== undefined && value !== '';
  return Object.entries(schema.properties ?? {}).every(([name, field]) =>
    value[name] === undefined ? !schema.required?.includes(name) : isFilledIn(field, value[name]),
  );
}

/** What was typed, as a value. Text that is no number stays text, for the server to refuse. */
export function typed(schema: Schema, text: string): Json | undefined {
  if (text === '') return undefined;
  const isNumeric = schema.type === 'integer' || schema.type === 'number';
  return isNumeric && /^\s*-?\d+(\.\d+)?\s*$/.test(text) ? Number(text) : text;
}
