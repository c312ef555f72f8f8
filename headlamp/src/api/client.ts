/** Requests to the Kubernetes API, through Headlamp. */

import { ApiProxy } from '@kinvolk/headlamp-plugin/lib';
import {
  APPROVE_DELETIONS,
  DESCRIPTION,
  descriptionOf,
  type JsonObject,
  type Kind,
  type Resource,
  ZONE,
  type Zone,
} from '../rules/objects.ts';

const CHANGED = 'Someone has changed this object since you opened it. Open it again.';

export type Failure = Error & { status?: number };

/** What a form holds. */
export interface Draft {
  namespace: string;
  name: string;
  description: string;
  spec: JsonObject;
}

export function groupPath({ group, version }: Pick<Kind, 'group' | 'version'>): string {
  return group ? `/apis/${[group, version].map(encodeURIComponent).join('/')}` : `/api/${version}`;
}

export function pathOf(kind: Kind, namespace?: string, name?: string): string {
  const parts = [...(namespace ? ['namespaces', namespace] : []), kind.plural];
  return [groupPath(kind), ...parts.concat(name ?? []).map(encodeURIComponent)].join('/');
}

function send(method: string, path: string, body: object): Promise<Response> {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const headers = { 'Content-Type': type };
  return ApiProxy.request(path, { method, headers, body: JSON.stringify(body), isJSON: false });
}

/** The object now, if its spec is as the user saw it. The controller's own writes do not count. */
async function unchanged(path: string, uid: string, generation?: number): Promise<Resource> {
  const current: Resource = await ApiProxy.request(path);
  if (current.metadata.uid !== uid || current.metadata.generation !== generation) {
    throw new Error(CHANGED);
  }
  return current;
}

/** Creates the object, or replaces the spec of `opened`. Gives the server's warnings. */
export async function save(
  kind: Kind,
  draft: Draft,
  opened: Resource | undefined,
  isDryRun: boolean,
): Promise<string> {
  const [namespace, name] = [draft.namespace.trim(), draft.name.trim()];
  const query = isDryRun ? '?dryRun=All' : '';
  const annotations = { [DESCRIPTION]: draft.description || undefined };
  let response: Response;
  if (opened) {
    const path = pathOf(kind, namespace, name);
    const current = await unchanged(path, opened.metadata.uid, opened.metadata.generation);
    if (draft.description !== descriptionOf(opened)) {
      if (descriptionOf(current) !== descriptionOf(opened)) throw new Error(CHANGED);
      Object.assign((current.metadata.annotations ??= {}), annotations);
    }
    response = await send('PUT', path + query, { ...current, spec: draft.spec });
  } else {
    response = await send('POST', pathOf(kind, namespace) + query, {
      apiVersion: `${kind.group}/${kind.version}`,
      kind: kind.kind,
      metadata: { namespace, name, annotations },
      spec: draft.spec,
    });
  }
  const warnings = response.headers.get('Warning')?.matchAll(/299 - ("(?:[^"\\]|\\.)*")/g) ?? [];
  return Array.from(warnings, ([, quoted]) => JSON.parse(quoted)).join('\n');
}

/** The UID keeps it from hitting a namesake of the object that the user saw. */
export async function annotate(
  kind: Kind,
  { metadata: { namespace, name, uid } }: Resource,
  annotations: Record<string, string>,
): Promise<void> {
  await send('PATCH', pathOf(kind, namespace, name), { metadata: { uid, annotations } });
}

/** The controller would silently ignore the token of an earlier list. */
export async function approve(zone: Zone, token: string): Promise<void> {
  const { namespace, name } = zone.metadata;
  const current: Zone = await ApiProxy.request(pathOf(ZONE, namespace, name));
  if (current.status?.heldDeletions?.token !== token) {
    throw new Error('The list has changed, so nothing was approved. Look at it again.');
  }
  await annotate(ZONE, zone, { [APPROVE_DELETIONS]: token });
}

export async function remove(
  kind: Kind,
  { metadata: { namespace, name, uid, generation } }: Resource,
): Promise<void> {
  const path = pathOf(kind, namespace, name);
  const { resourceVersion } = (await unchanged(path, uid, generation)).metadata;
  await send('DELETE', path, { preconditions: { uid, resourceVersion } });
}

export async function isAllowed(
  verb: string,
  kind: Kind,
  namespace: string,
  name: string,
): Promise<boolean> {
  const resourceAttributes = { verb, group: kind.group, resource: kind.plural, namespace, name };
  const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
  const response = await send('POST', path, { spec: { resourceAttributes } });
  return (await response.json()).status.allowed;
}
