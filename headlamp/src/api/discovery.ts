/** What the API server says of its kinds. Every signed-in user may read it. */

import { ApiProxy } from '@kinvolk/headlamp-plugin/lib';
import { type Kind, PROVIDER, type Provider, type Schema } from '../rules/objects.ts';
import { type Failure, groupPath, pathOf } from './client.ts';

type Described = Schema & { 'x-kubernetes-group-version-kind'?: { group: string; kind: string }[] };

export async function specSchema(kind: Kind): Promise<Schema> {
  const document = await ApiProxy.request(`/openapi/v3${groupPath(kind)}`);
  const schema = Object.values<Described>(document.components.schemas).find(it =>
    it['x-kubernetes-group-version-kind']?.some(
      gvk => gvk.kind === kind.kind && gvk.group === kind.group,
    ),
  );
  const spec = schema?.properties?.spec;
  if (!spec) throw new Error(`The cluster has no schema for the spec of ${kind.kind}.`);
  return spec;
}

/** The kinds that the Providers name as their identities, where their CRDs are installed. */
export async function identityKinds(): Promise<Kind[]> {
  const providers: Provider[] = (await ApiProxy.request(pathOf(PROVIDER))).items;
  const named = providers.flatMap(it => it.spec.versions.flatMap(v => v.identity?.resource ?? []));
  const distinct = new Map(named.map(it => [`${it.kind}.${it.group}`, it]));
  return (await Promise.all([...distinct.values()].map(discover))).flat();
}

async function discover({ group, kind }: Pick<Kind, 'group' | 'kind'>): Promise<Kind[]> {
  try {
    const about = await ApiProxy.request(`/apis/${encodeURIComponent(group)}`);
    for (const { version } of (about.versions ?? []) as { version: string }[]) {
      const served = await ApiProxy.request(groupPath({ group, version }));
      const resource = (
        served.resources as { name: string; kind: string; namespaced: boolean }[]
      ).find(it => it.kind === kind && it.namespaced && !it.name.includes('/'));
      if (resource) return [{ group, version, kind, plural: resource.name }];
    }
    return [];
  } catch (error) {
    if ((error as Failure).status === 404) return [];
    throw error;
  }
}
