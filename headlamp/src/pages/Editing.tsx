/** The pages around the form. */

import { Loader, SectionBox } from '@kinvolk/headlamp-plugin/lib/CommonComponents';
import { type ReactNode, useCallback, useState } from 'react';
import { useLocation } from 'react-router-dom';
import type { Draft } from '../api/client.ts';
import { specSchema } from '../api/discovery.ts';
import { useLoaded, useNamespaces } from '../api/hooks.ts';
import { MAIN, WithObject } from '../components/DetailPage.tsx';
import { Trouble } from '../components/Trouble.tsx';
import { Form } from '../form/Form.tsx';
import {
  descriptionOf,
  type JsonObject,
  keyOf,
  type Kind,
  RECORD_SET,
  type Resource,
  type Schema,
} from '../rules/objects.ts';
import { blank, withBodyOfType } from '../rules/schema.ts';

const USUAL_TTL = 300;

export function NewPage({ kind }: { kind: Kind }): ReactNode {
  const namespaces = useNamespaces();
  // A Zone's page passes on the Zone and its provider.
  const { zone, name, version } = Object.fromEntries(new URLSearchParams(useLocation().search));
  const start = (crd: Schema): Draft => {
    const namespace = namespaces.length === 1 ? namespaces[0] : '';
    const draft = { namespace, name: '', description: '', spec: blank(crd) as JsonObject };
    if (kind !== RECORD_SET) return draft;
    const spec = withBodyOfType(crd, { ...draft.spec, type: 'A', ttl: USUAL_TTL });
    if (!zone) return { ...draft, spec };
    const [home, zoneName] = zone.split('/');
    const refs = { zoneRef: { namespace: home, name: zoneName }, provider: { name, version } };
    return { ...draft, namespace: namespace || home, spec: { ...spec, ...refs } };
  };
  return <Editor kind={kind} title={`New ${kind.kind}`} start={start} />;
}

export function EditPage({ kind }: { kind: Kind }): ReactNode {
  return (
    <WithObject<Resource<JsonObject>> kind={kind}>
      {object => <Edit kind={kind} object={object} />}
    </WithObject>
  );
}

function Edit({ kind, object }: { kind: Kind; object: Resource<JsonObject> }): ReactNode {
  const [opened] = useState(object);
  const { namespace, name } = opened.metadata;
  const draft = { namespace, name, description: descriptionOf(opened), spec: opened.spec };
  const title = `Edit ${kind.kind} ${keyOf(opened)}`;
  return <Editor kind={kind} title={title} start={() => draft} opened={opened} />;
}

interface Props {
  kind: Kind;
  title: string;
  start: (crd: Schema) => Draft;
  opened?: Resource;
}

function Editor({ kind, title, start, opened }: Props): ReactNode {
  const { value: crd, failure } = useLoaded(useCallback(() => specSchema(kind), [kind]));
  return (
    <SectionBox title={title} headerProps={MAIN}>
      {failure && <Trouble failure={failure} />}
      {!failure && !crd && <Loader title="Loading" />}
      {crd && <Form kind={kind} crd={crd} start={start(crd)} opened={opened} />}
    </SectionBox>
  );
}
