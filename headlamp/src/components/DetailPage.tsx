/** The frame of one object's page: its facts, conditions and Events. */

import {
  DateLabel,
  Link,
  Loader,
  NameValueTable,
  SectionBox,
  SimpleTable,
} from '@kinvolk/headlamp-plugin/lib/CommonComponents';
import { Alert, Box } from '@mui/material';
import type { ReactNode } from 'react';
import { useParams } from 'react-router-dom';
import { useListing, useObject } from '../api/hooks.ts';
import { routeOf, urlOf } from '../routes.ts';
import {
  type Condition,
  descriptionOf,
  EVENT,
  FROM_FLAGS,
  type Kind,
  type Resource,
} from '../rules/objects.ts';
import { stateOf } from '../rules/state.ts';
import { DeleteButton, EditButton } from './actions.tsx';
import { Explanation, json, Lines, StateLabel } from './labels.tsx';
import { Trouble } from './Trouble.tsx';

/** Gives its child the object that the URL names. */
export function WithObject<T extends Resource>(props: {
  kind: Kind;
  children: (object: T) => ReactNode;
}): ReactNode {
  const { namespace, name } = useParams<{ namespace: string; name: string }>();
  const { items, isComplete, failure } = useObject<T>(props.kind, namespace, name);
  if (items.length > 0) {
    return (
      <>
        {failure && <Trouble failure={failure} />}
        {items[0].metadata.labels?.[FROM_FLAGS] && (
          <Alert severity="warning" sx={{ my: 2 }}>
            Zonewarden makes this object from its flags. It undoes edits to the spec, and makes it
            again if it is deleted. Change the Helm values instead.
          </Alert>
        )}
        {props.children(items[0])}
      </>
    );
  }
  if (!isComplete) return <Loader title="Loading" />;
  return (
    <SectionBox title={`${props.kind.kind} ${namespace}/${name}`} headerProps={MAIN}>
      {failure ? (
        <Trouble failure={failure} />
      ) : (
        <Alert severity="info">
          It does not exist, or has been deleted.{' '}
          <Link {...routeOf(props.kind, 'list')}>See the list.</Link>
        </Alert>
      )}
    </SectionBox>
  );
}

export const MAIN = { headerStyle: 'main' } as const;

interface Props {
  kind: Kind;
  object: Resource;
  /** A fact with no value is left out. */
  facts: Record<string, ReactNode>;
  /** What deleting the object does in DNS. */
  effect: string;
  actions?: ReactNode;
  children?: ReactNode;
}

export function DetailPage({ kind, object, facts, effect, actions, children }: Props): ReactNode {
  const state = stateOf(object);
  const description = descriptionOf(object);
  const rows = Object.entries({
    State: <StateLabel state={state} />,
    Why: state.phase !== 'Ready' && <Explanation state={state} />,
    Description: description && <Lines of={[description]} />,
    Namespace: object.metadata.namespace,
    ...facts,
    'At the provider': json(object.status?.provider?.data),
  }).flatMap(([name, value]) => (value ? [{ name, value }] : []));
  const buttons = (
    <Box sx={{ display: 'flex', gap: 1 }}>
      {actions}
      <EditButton kind={kind} object={object} />
      <DeleteButton kind={kind} object={object} effect={effect} />
    </Box>
  );
  return (
    <>
      <SectionBox
        title={`${kind.kind} ${object.metadata.name}`}
        backLink={urlOf(kind, 'list')}
        headerProps={{ ...MAIN, actions: [buttons] }}
      >
        <NameValueTable rows={rows} />
      </SectionBox>
      {children}
      <SectionBox title="Conditions">
        <SimpleTable
          data={object.status?.conditions ?? []}
          emptyMessage="No controller has answered yet."
          columns={[
            { label: 'Type', datum: 'type' },
            { label: 'Status', datum: 'status' },
            { label: 'Reason', datum: 'reason' },
            {
              label: 'Message',
              getter: (it: Condition) => <Lines of={[it.message]} />,
              gridTemplate: 4,
            },
          ]}
        />
      </SectionBox>
      <Events of={object} />
    </>
  );
}

type Event = Resource & { reason?: string; message?: string };

function Events({ of: { metadata } }: { of: Resource }): ReactNode {
  const fieldSelector = `involvedObject.uid=${metadata.uid}`;
  const { items } = useListing<Event>([
    { kind: EVENT, namespace: metadata.namespace, fieldSelector },
  ]);
  const time = (event: Event): string => event.metadata.creationTimestamp;
  return (
    items.length > 0 && (
      <SectionBox title="Events">
        <SimpleTable
          data={items.toSorted((a, b) => time(b).localeCompare(time(a)))}
          columns={[
            { label: 'Age', getter: (it: Event) => <DateLabel date={time(it)} format="mini" /> },
            { label: 'Reason', datum: 'reason', gridTemplate: 2 },
            {
              label: 'Message',
              getter: (it: Event) => <Lines of={[it.message ?? '']} />,
              gridTemplate: 4,
            },
          ]}
        />
      </SectionBox>
    )
  );
}
