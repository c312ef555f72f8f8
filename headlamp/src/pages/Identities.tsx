/** Identities of every kind that a Provider names. They only refer to Secrets, which are never read. */

import { Loader } from '@kinvolk/headlamp-plugin/lib/CommonComponents';
import { Alert, Box } from '@mui/material';
import type { ComponentType, ReactNode } from 'react';
import { useParams } from 'react-router-dom';
import { identityKinds } from '../api/discovery.ts';
import { useListing, useLoaded, useNamespaces, within } from '../api/hooks.ts';
import { DetailPage, WithObject } from '../components/DetailPage.tsx';
import { json } from '../components/labels.tsx';
import { ListPage, NewButton, ObjectTable } from '../components/ListPage.tsx';
import { Trouble } from '../components/Trouble.tsx';
import { resourceOf } from '../routes.ts';
import type { Identity, Kind } from '../rules/objects.ts';

export function IdentityList(): ReactNode {
  const { value, failure } = useLoaded(identityKinds);
  const kinds = value ?? [];
  const namespaces = useNamespaces();
  const listing = useListing<Identity>(kinds.flatMap(kind => within(namespaces, { kind })));
  const kindOf = ({ apiVersion, kind }: Identity): Kind =>
    kinds.find(it => it.kind === kind && apiVersion.startsWith(`${it.group}/`)) as Kind;

  return (
    <ListPage title="Identities" failure={failure}>
      <Box sx={{ display: 'flex', flexWrap: 'wrap', rowGap: 1, ml: -1, mb: 2 }}>
        {kinds.map(kind => (
          <NewButton key={resourceOf(kind)} kind={kind} />
        ))}
      </Box>
      <ObjectTable
        listing={{ ...listing, isComplete: listing.isComplete && value !== undefined }}
        kindOf={kindOf}
        empty="No identities to show. An identity says how to reach a DNS provider."
        columns={[
          { label: 'Kind', getter: ({ object }) => object.kind },
          { label: 'Account', getter: ({ object }) => object.status?.account?.id },
        ]}
      />
      {listing.failure && <Trouble failure={listing.failure} canNarrow />}
    </ListPage>
  );
}

/** Gives the page the kind that the URL names. */
export function WithIdentityKind(props: { page: ComponentType<{ kind: Kind }> }): ReactNode {
  const { resource } = useParams<{ resource: string }>();
  const { value: kinds, failure } = useLoaded(identityKinds);
  if (failure) return <Trouble failure={failure} />;
  if (!kinds) return <Loader title="Loading" />;
  const kind = kinds.find(it => resourceOf(it) === resource);
  if (!kind)
    return <Alert severity="info">No Provider has identities of the kind {resource}.</Alert>;
  return <props.page kind={kind} />;
}

export function IdentityPage({ kind }: { kind: Kind }): ReactNode {
  return (
    <WithObject<Identity> kind={kind}>
      {object => (
        <DetailPage
          kind={kind}
          object={object}
          effect="The identity goes when no Zone needs it. Nothing is deleted from DNS."
          facts={{ Account: object.status?.account?.id, Spec: json(object.spec) }}
        />
      )}
    </WithObject>
  );
}
