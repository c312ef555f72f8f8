/** The kinds, and the parts of their objects that the plugin reads. */

export const GROUP = 'dns.appthrust.io';
export const DESCRIPTION = `${GROUP}/description`;
export const RECONCILE_REQUEST = `${GROUP}/reconcile-request`;
export const APPROVE_DELETIONS = `${GROUP}/approve-deletions`;
export const PAUSED = `${GROUP}/paused`;
export const FROM_FLAGS = `${GROUP}/from-flags`;
export const HELD = `${GROUP}/held`;

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

export interface Kind {
  group: string;
  version: string;
  kind: string;
  plural: string;
}

const ours = (kind: string, plural: string): Kind => ({
  group: GROUP,
  version: 'v1alpha1',
  kind,
  plural,
});

export const ZONE = ours('Zone', 'zones');
export const RECORD_SET = ours('RecordSet', 'recordsets');
export const ZONE_CLASS = ours('ZoneClass', 'zoneclasses');
export const PROVIDER = ours('Provider', 'providers');
export const DNS_RECORD: Kind = { ...ours('DNSRecord', 'dnsrecords'), group: 'externaldns.k8s.io' };
export const EVENT: Kind = { group: '', version: 'v1', kind: 'Event', plural: 'events' };

export interface Condition {
  type: string;
  status: string;
  reason: string;
  message: string;
  observedGeneration?: number;
}

export interface Resource<Spec = unknown, Status = unknown> {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace: string;
    uid: string;
    resourceVersion: string;
    generation?: number;
    creationTimestamp: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    managedFields?: unknown;
  };
  spec: Spec;
  status?: Status & { conditions?: Condition[]; provider?: { data?: JsonObject } };
}

export type Ref = { name: string; namespace?: string };
export type ProviderRef = { name: string; version: string };

export interface Selector {
  matchLabels?: Record<string, string>;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

export interface Grant {
  namespaces: { selector: Selector };
  records: { name: { pattern: string }; types: string[] }[];
}

export interface HeldDeletions {
  count: number;
  records: string[];
  token: string;
}

export type Zone = Resource<
  {
    domainName: string;
    provider: ProviderRef;
    zoneClassRef: Ref;
    allowedRecordSets?: Grant[];
    adoption?: JsonObject;
    recordAdoption?: string;
    sources?: string;
  },
  { nameServers?: string[]; heldDeletions?: HeldDeletions }
>;

export type RecordSet = Resource<{
  zoneRef: Ref;
  provider: ProviderRef;
  name: string;
  type: string;
  setIdentifier?: string;
  ttl?: number;
  deletionPolicy?: string;
  options?: JsonObject;
  adoption?: JsonObject;
  a?: { addresses: string[] };
  aaaa?: { addresses: string[] };
  caa?: { records: { flags: number; tag: string; value: string }[] };
  cname?: { target: string };
  mx?: { records: { preference: number; exchange: string }[] };
  ns?: { nameServers: string[] };
  ptr?: { targets: string[] };
  srv?: { records: { priority: number; weight: number; port: number; target: string }[] };
  txt?: { values: string[] };
}>;

export type ZoneClass = Resource<{
  provider: ProviderRef;
  controllerName: string;
  identityRef: Ref;
  parameters?: JsonObject;
  allowedZones?: { domains?: string[]; namespaces?: { from: string; selector?: Selector } };
}>;

export type Identity = Resource<JsonObject, { account?: { id: string } }>;

export type DnsRecord = Resource<
  | {
      endpoint?: {
        dnsName?: string;
        recordType?: string;
        setIdentifier?: string;
        recordTTL?: number;
        targets?: string[];
        labels?: Record<string, string>;
      };
    }
  | undefined
>;

export interface Schema {
  type?: string;
  description?: string;
  default?: Json;
  enum?: Json[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: boolean | Schema;
  items?: Schema;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
}

export interface ProviderSection {
  schemas?: Record<string, { openAPIV3Schema?: Schema } | undefined>;
  supportedTypes?: string[];
}

export interface ProviderVersion {
  name: string;
  served: boolean;
  storage: boolean;
  identity?: { resource?: { group: string; kind: string } };
  zoneClass?: ProviderSection;
  zone?: ProviderSection;
  recordSet?: ProviderSection;
}

export type Provider = Resource<{ versions: ProviderVersion[] }>;

export function descriptionOf(object: Resource): string {
  return object.metadata.annotations?.[DESCRIPTION] ?? '';
}

/** `namespace/name`. */
export function keyOf(object: Resource): string {
  return `${object.metadata.namespace}/${object.metadata.name}`;
}

/** The `namespace/name` that a reference in `owner` points to. */
export function target(owner: Resource, ref: Ref): string {
  return `${ref.namespace || owner.metadata.namespace}/${ref.name}`;
}

/** As `kubectl get -l` takes it. */
export function selectorText(selector: Selector = {}): string {
  const labels = Object.entries(selector.matchLabels ?? {}).map(pair => pair.join('='));
  const expressions = (selector.matchExpressions ?? []).map(({ key, operator, values = [] }) => {
    if (operator === 'Exists') return key;
    if (operator === 'DoesNotExist') return `!${key}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return [...labels, ...expressions].join(', ');
}
