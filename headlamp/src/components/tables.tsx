/** Tables with failures first and a filter. Only the page that is shown gets rendered. */

import { Loader, SimpleTable } from '@kinvolk/headlamp-plugin/lib/CommonComponents';
import { Box, TextField, Typography } from '@mui/material';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import { RECORD_SET, ZONE } from '../rules/objects.ts';
import { matching, type RecordRow, type Row, worstFirst } from '../rules/rows.ts';
import { Explanation, Lines, ObjectLink, StateLabel } from './labels.tsx';

export interface Column<T> {
  label: string;
  getter: (row: T) => ReactNode;
  gridTemplate?: number | string;
}

interface Props<T> {
  rows: T[];
  isComplete: boolean;
  /** What to say if there is no row at all. */
  empty: string;
}

const WRAP = { '& td': { overflowWrap: 'anywhere' } };

export function RowTable<T extends Row>(props: Props<T> & { columns: Column<T>[] }): ReactNode {
  const { rows, isComplete } = props;
  const [typed, setTyped] = useState('');
  const query = useDeferredValue(typed);
  const sorted = useMemo(() => worstFirst(rows), [rows]);
  const found = useMemo(() => matching(sorted, query), [sorted, query]);
  if (rows.length === 0) {
    return isComplete ? <Typography my={2}>{props.empty}</Typography> : <Loader title="Loading" />;
  }
  const state = (row: T): ReactNode => (
    <div>
      <StateLabel state={row.state} />
      <Explanation state={row.state} />
    </div>
  );
  const gridTemplate = sorted[0].state.phase === 'Ready' ? '10em' : 3;
  const columns = [...props.columns, { label: 'State', getter: state, gridTemplate }];
  return (
    <>
      <Box sx={{ display: 'flex', gap: 2, alignItems: 'center', my: 1 }}>
        <TextField
          size="small"
          variant="outlined"
          type="search"
          placeholder="Filter"
          inputProps={{ 'aria-label': 'Filter' }}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <Typography variant="body2" color="text.secondary" role="status">
          {found.length} of {rows.length}
          {isComplete ? '' : ', still loading'}
        </Typography>
      </Box>
      <SimpleTable key={query} columns={columns} data={found} emptyMessage="No match." sx={WRAP} />
    </>
  );
}

function Holder({ holder }: { holder: string }): ReactNode {
  const [kind, ...key] = holder.split('/');
  return kind === 'recordset' ? <ObjectLink kind={RECORD_SET} to={key.join('/')} /> : holder;
}

function RecordName({ row }: { row: RecordRow }): ReactNode {
  return (
    <div>
      {row.name}
      <Typography variant="body2" color="text.secondary">
        {row.description}
      </Typography>
    </div>
  );
}

export function RecordTable(props: Props<RecordRow> & { isOneZone?: boolean }): ReactNode {
  const columns: Column<RecordRow>[] = [
    { label: 'Name', getter: row => <RecordName row={row} />, gridTemplate: 1.3 },
    { label: 'Type', getter: row => row.type, gridTemplate: '6.5em' },
    { label: 'Values', getter: row => <Lines of={row.values} limit={3} />, gridTemplate: 2 },
    props.isOneZone
      ? { label: 'TTL', getter: row => row.ttl, gridTemplate: '6em' }
      : {
          label: 'Zone',
          getter: row => <ObjectLink kind={ZONE} to={row.zone} />,
          gridTemplate: 1.3,
        },
    { label: 'From', getter: row => <Holder holder={row.holder} />, gridTemplate: 1.3 },
  ];
  return <RowTable {...props} columns={columns} />;
}
