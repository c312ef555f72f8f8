/** Choices that fill in a new object's references, from what the user can see. */

import {
  type JsonObject,
  keyOf,
  type Provider,
  type RecordSet,
  type Resource,
  target,
  type Zone,
  type ZoneClass,
} from './objects.ts';

export interface Preset {
  label: string;
  spec: JsonObject;
}

function refTo({ metadata: { namespace, name } }: Resource): JsonObject {
  return { namespace, name };
}

/** A tenant may not read the Zone, so those that its RecordSets already use are offered too. */
export function zonePresets(zones: Zone[], recordSets: RecordSet[]): Preset[] {
  const byKey = new Map<string, Preset>();
  for (const it of recordSets) {
    const label = target(it, it.spec.zoneRef);
    const [namespace, name] = label.split('/');
    byKey.set(label, { label, spec: { zoneRef: { namespace, name }, provider: it.spec.provider } });
  }
  for (const it of zones) {
    const label = `${it.spec.domainName} (${keyOf(it)})`;
    byKey.set(keyOf(it), { label, spec: { zoneRef: refTo(it), provider: it.spec.provider } });
  }
  return [...byKey.values()];
}

export function classPresets(classes: ZoneClass[]): Preset[] {
  return classes.map(it => ({
    label: keyOf(it),
    spec: { zoneClassRef: refTo(it), provider: it.spec.provider },
  }));
}

export function providerPresets(providers: Provider[]): Preset[] {
  return providers.flatMap(({ metadata: { name }, spec }) =>
    spec.versions
      .filter(version => version.served)
      .map(({ name: version }) => ({
        label: `${name} ${version}`,
        spec: { provider: { name, version }, controllerName: `${name}/controller` },
      })),
  );
}
