/** Zones and records by state, with those that need attention. */

import { SectionBox, StatusLabel } from '@kinvolk/headlamp-plugin/lib/CommonComponents';
import { Box, Paper, Typography } from '@mui/material';
import { type ReactNode, useMemo } from 'react';
import { useListing, useNamespaces } from '../api/hooks.ts';
import { entryQueries, useRecordRows } from '../api/records.ts';
import { COLOURS, NoLedger, Note } from '../components/labels.tsx';
import { ListPage, useFiltered } from '../components/ListPage.tsx';
import { RecordTable } from '../components/tables.tsx';
import { Trouble } from '../components/Trouble.tsx';
import { type DnsRecord, RECORD_SET, type RecordSet, ZONE, type Zone } from '../rules/objects.ts';
import { objectRow, type Row, tally } from '../rules/rows.ts';
import { ZoneTable } from './Zones.tsx';

export function Overview(): ReactNode {
  const namespaces = useNamespaces().join();
  const zones = useFiltered<Zone>(ZONE);
  const recordSets = useFiltered<RecordSet>(RECORD_SET);
  const entries = useListing<DnsRecord>(entryQueries());
  const all = useRecordRows(recordSets.items, entries.items);
  const records = useMemo(() => {
    const chosen = new Set(namespaces.split(','));
    return namespaces ? all.filter(row => chosen.has(row.holder.split('/')[1])) : all;
  }, [all, namespaces]);
  const troubled = useMemo(() => records.filter(row => row.state.phase !== 'Ready'), [records]);

  return (
    <>
      <ListPage title="DNS" failure={recordSets.failure}>
        <Box sx={{ display: 'flex', flexWrap: 'wrap', gap: 2 }}>
          {!zones.failure && <Tally title="Zones" rows={zones.items.map(objectRow)} />}
          <Tally title="Records" rows={records} />
        </Box>
      </ListPage>
      {!recordSets.failure && (
        <SectionBox title="Records that need attention">
          <RecordTable
            rows={troubled}
            isComplete={recordSets.isComplete && entries.isComplete}
            empty={
              records.length > 0 ? 'None: every record is programmed.' : 'There are no records.'
            }
          />
          {entries.failure && <NoLedger />}
          <Note>
            An Ingress or other source that was refused has no record. Its own Events say why.
          </Note>
        </SectionBox>
      )}
      {!recordSets.failure && (
        <SectionBox title="Zones">
          {zones.failure ? <Trouble failure={zones.failure} /> : <ZoneTable listing={zones} />}
        </SectionBox>
      )}
    </>
  );
}

function Tally({ title, rows }: { title: string; rows: Row[] }): ReactNode {
  return (
    <Paper variant="outlined" role="group" aria-label={title} sx={{ p: 2, minWidth: 260 }}>
      <Typography variant="h6" component="p" gutterBottom>
        {title}: {rows.length}
      </Typography>
      <Box sx={{ display: 'flex', gap: 1 }}>
        {tally(rows)
          .filter(([, count]) => count > 0)
          .map(([phase, count]) => (
            <StatusLabel key={phase} status={COLOURS[phase]}>
              {count} {phase === 'Ready' ? 'Programmed' : phase}
            </StatusLabel>
          ))}
      </Box>
    </Paper>
  );
}
