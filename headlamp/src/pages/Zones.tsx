import { SectionBox, SimpleTable } from '@kinvolk/headlamp-plugin/lib/CommonComponents';
import { Alert, Box } from '@mui/material';
import { type ReactNode, useMemo } from 'react';
import type { Listing } from '../api/follow.ts';
import { useVisible } from '../api/hooks.ts';
import { entryQueries, useRecordRows } from '../api/records.ts';
import { ApproveButton, ReconcileButton } from '../components/actions.tsx';
import { DetailPage, WithObject } from '../components/DetailPage.tsx';
import { json, Lines, NoLedger, Note, ObjectLink } from '../components/labels.tsx';
import { ListPage, NewButton, ObjectTable, useFiltered } from '../components/ListPage.tsx';
import { RecordTable } from '../components/tables.tsx';
import { Trouble } from '../components/Trouble.tsx';
import {
  type DnsRecord,
  type Grant,
  keyOf,
  PAUSED,
  RECORD_SET,
  type RecordSet,
  selectorText,
  target,
  ZONE,
  type Zone,
  ZONE_CLASS,
} from '../rules/objects.ts';

export function ZoneList(): ReactNode {
  const listing = useFiltered<Zone>(ZONE);
  return (
    <ListPage title="Zones" actions={<NewButton kind={ZONE} />} failure={listing.failure}>
      <ZoneTable listing={listing} />
    </ListPage>
  );
}

export function ZoneTable({ listing }: { listing: Listing<Zone> }): ReactNode {
  return (
    <ObjectTable
      listing={listing}
      kindOf={() => ZONE}
      empty="No Zones here. A Zone is a domain, and says who may publish in it. It needs a ZoneClass."
      columns={[
        { label: 'Domain', getter: ({ object }) => object.spec.domainName },
        { label: 'Class', getter: ({ object }) => <ClassLink zone={object} /> },
        {
          label: 'Held',
          getter: ({ object }) => object.status?.heldDeletions?.count,
          gridTemplate: '5em',
        },
      ]}
    />
  );
}

function ClassLink({ zone }: { zone: Zone }): ReactNode {
  return <ObjectLink kind={ZONE_CLASS} to={target(zone, zone.spec.zoneClassRef)} />;
}

export function ZonePage(): ReactNode {
  return <WithObject<Zone> kind={ZONE}>{zone => <Details zone={zone} />}</WithObject>;
}

function Details({ zone }: { zone: Zone }): ReactNode {
  const { spec, status, metadata } = zone;
  return (
    <DetailPage
      kind={ZONE}
      object={zone}
      actions={<ReconcileButton zone={zone} />}
      effect={`The Zone takes no new records, and goes when its RecordSets have. If its class says zoneDeletionPolicy: Delete, the records of Ingresses and other sources may then be deleted, and ${spec.domainName} too once it is empty. Otherwise they stay in DNS, and belong to nobody.`}
      facts={{
        Paused: metadata.annotations?.[PAUSED] === 'true' && 'Nothing is written to the provider.',
        Domain: spec.domainName,
        'Name servers': status?.nameServers && <Lines of={status.nameServers} />,
        Class: <ClassLink zone={zone} />,
        Provider: spec.provider.name,
        Adoption: json(spec.adoption),
      }}
    >
      <Held zone={zone} />
      <Records zone={zone} />
      <Grants zone={zone} />
    </DetailPage>
  );
}

function Held({ zone }: { zone: Zone }): ReactNode {
  const held = zone.status?.heldDeletions;
  return (
    held && (
      <SectionBox title="Held deletions">
        <Alert severity="warning">
          These lost their claims without anyone deleting them ({held.count} in all). They stay in
          DNS until their claims return or you approve.
          <Box my={1}>
            <Lines of={held.records} limit={10} />
          </Box>
          <ApproveButton zone={zone} held={held} />
        </Alert>
      </SectionBox>
    )
  );
}

function Records({ zone }: { zone: Zone }): ReactNode {
  const { name, namespace } = zone.metadata;
  const key = keyOf(zone);
  const query = { kind: RECORD_SET, fieldSelector: `spec.zoneRef.name=${name}` };
  const recordSets = useVisible<RecordSet>([query], [namespace]);
  const entries = useVisible<DnsRecord>(entryQueries(zone));
  const all = useRecordRows(recordSets.items, entries.items);
  const rows = useMemo(() => all.filter(row => row.zone === key), [all, key]);
  const search = String(new URLSearchParams({ zone: key, ...zone.spec.provider }));
  const titleSideActions = [<NewButton kind={RECORD_SET} search={search} />];
  return (
    <SectionBox title="Records" headerProps={{ titleSideActions }}>
      {recordSets.failure && <Trouble failure={recordSets.failure} />}
      <RecordTable
        isOneZone
        rows={rows}
        isComplete={recordSets.isComplete && entries.isComplete}
        empty="No records of Zonewarden's. Others that the zone may have at the provider are not shown."
      />
      {recordSets.isPartial && <Note>Only RecordSets in your namespaces are shown.</Note>}
      {(entries.isPartial || entries.failure) && <NoLedger />}
    </SectionBox>
  );
}

function Grants({ zone: { spec } }: { zone: Zone }): ReactNode {
  const names = (grant: Grant): string[] =>
    grant.records.map(it => `${it.name.pattern}   ${it.types.join(', ')}`);
  return (
    <SectionBox title="Grants">
      <SimpleTable
        data={spec.allowedRecordSets ?? []}
        emptyMessage="None. Only RecordSets in the Zone's own namespace may publish here."
        columns={[
          { label: 'Namespaces', getter: (it: Grant) => selectorText(it.namespaces.selector) },
          { label: 'Names and types', getter: (it: Grant) => <Lines of={names(it)} /> },
        ]}
      />
      {spec.sources === 'All' && <Note>Ingresses and other sources need no grant here.</Note>}
    </SectionBox>
  );
}
