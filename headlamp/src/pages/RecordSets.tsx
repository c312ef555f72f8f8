import type { ReactNode } from 'react';
import { useRecordRows } from '../api/records.ts';
import { DetailPage, WithObject } from '../components/DetailPage.tsx';
import { json, Lines, ObjectLink } from '../components/labels.tsx';
import { ListPage, NewButton, useFiltered } from '../components/ListPage.tsx';
import { RecordTable } from '../components/tables.tsx';
import { type DnsRecord, RECORD_SET, type RecordSet, target, ZONE } from '../rules/objects.ts';
import { valuesOf } from '../rules/rows.ts';

const NO_ENTRIES: DnsRecord[] = [];

export function RecordSetList(): ReactNode {
  const { items, isComplete, failure } = useFiltered<RecordSet>(RECORD_SET);
  const rows = useRecordRows(items, NO_ENTRIES);
  return (
    <ListPage title="Record sets" actions={<NewButton kind={RECORD_SET} />} failure={failure}>
      <RecordTable
        rows={rows}
        isComplete={isComplete}
        empty="No RecordSets here. A RecordSet publishes one name and type in a Zone."
      />
    </ListPage>
  );
}

export function RecordSetPage(): ReactNode {
  return <WithObject<RecordSet> kind={RECORD_SET}>{it => <Details object={it} />}</WithObject>;
}

function Details({ object }: { object: RecordSet }): ReactNode {
  const { spec } = object;
  const zone = target(object, spec.zoneRef);
  const set = spec.setIdentifier ? ` (${spec.setIdentifier})` : '';
  const record = `${spec.type} record "${spec.name}"${set} in Zone ${zone}`;
  const effect =
    spec.deletionPolicy === 'Retain'
      ? `The ${record} stays in DNS. If this RecordSet holds it, it then belongs to nobody.`
      : `If this RecordSet holds the ${record} and that Zone exists, that record is deleted from DNS.`;
  return (
    <DetailPage
      kind={RECORD_SET}
      object={object}
      effect={effect}
      facts={{
        Zone: <ObjectLink kind={ZONE} to={zone} />,
        'Record name': spec.name,
        Type: spec.type,
        'Set identifier': spec.setIdentifier,
        Values: <Lines of={valuesOf(object)} />,
        TTL: spec.ttl,
        Options: json(spec.options),
        Adoption: json(spec.adoption),
        'Deletion policy': spec.deletionPolicy,
      }}
    />
  );
}
