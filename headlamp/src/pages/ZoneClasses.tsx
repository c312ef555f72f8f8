import type { ReactNode } from 'react';
import { DetailPage, WithObject } from '../components/DetailPage.tsx';
import { json, Lines } from '../components/labels.tsx';
import { ListPage, NewButton, ObjectTable, useFiltered } from '../components/ListPage.tsx';
import { selectorText, ZONE_CLASS, type ZoneClass } from '../rules/objects.ts';

export function ZoneClassList(): ReactNode {
  const listing = useFiltered<ZoneClass>(ZONE_CLASS);
  return (
    <ListPage
      title="Zone classes"
      actions={<NewButton kind={ZONE_CLASS} />}
      failure={listing.failure}
    >
      <ObjectTable
        listing={listing}
        kindOf={() => ZONE_CLASS}
        empty="No ZoneClasses here. A class offers an identity to Zones, so create the identity first."
        columns={[
          { label: 'Provider', getter: ({ object }) => object.spec.provider.name },
          { label: 'Identity', getter: ({ object }) => object.spec.identityRef.name },
        ]}
      />
    </ListPage>
  );
}

export function ZoneClassPage(): ReactNode {
  return <WithObject<ZoneClass> kind={ZONE_CLASS}>{it => <Details object={it} />}</WithObject>;
}

function Details({ object }: { object: ZoneClass }): ReactNode {
  const { spec } = object;
  const { namespaces, domains } = spec.allowedZones ?? {};
  return (
    <DetailPage
      kind={ZONE_CLASS}
      object={object}
      effect="The class goes when no Zone uses it. Nothing is deleted from DNS."
      facts={{
        Provider: `${spec.provider.name} ${spec.provider.version}`,
        Controller: spec.controllerName,
        Identity: spec.identityRef.name,
        'Allowed namespaces':
          namespaces?.from === 'Selector' ? selectorText(namespaces.selector) : namespaces?.from,
        'Allowed domains': domains && <Lines of={domains} />,
        Parameters: json(spec.parameters),
      }}
    />
  );
}
