/** The frame of a list, and a table of objects. */

import { SectionBox, SectionFilterHeader } from '@kinvolk/headlamp-plugin/lib/CommonComponents';
import { Button } from '@mui/material';
import { type ReactNode, useMemo } from 'react';
import { Link } from 'react-router-dom';
import type { Failure } from '../api/client.ts';
import type { Listing } from '../api/follow.ts';
import { useListing, useNamespaces, within } from '../api/hooks.ts';
import { urlOf } from '../routes.ts';
import { descriptionOf, keyOf, type Kind, type Resource } from '../rules/objects.ts';
import { type ObjectRow, objectRow } from '../rules/rows.ts';
import { Lines, ObjectLink } from './labels.tsx';
import { type Column, RowTable } from './tables.tsx';
import { Trouble } from './Trouble.tsx';

/** The objects of a kind, under Headlamp's namespace filter. */
export function useFiltered<T extends Resource>(kind: Kind): Listing<T> {
  return useListing<T>(within(useNamespaces(), { kind }));
}

interface Props {
  title: string;
  actions?: ReactNode;
  failure?: Failure;
  children: ReactNode;
}

export function ListPage({ title, actions, failure, children }: Props): ReactNode {
  const header = (
    <SectionFilterHeader title={title} titleSideActions={[failure ? null : actions]} />
  );
  return (
    <SectionBox title={header}>
      {failure ? <Trouble failure={failure} canNarrow /> : children}
    </SectionBox>
  );
}

export function NewButton({ kind, search }: { kind: Kind; search?: string }): ReactNode {
  const to = { pathname: urlOf(kind, 'new'), search };
  return (
    <Button component={Link} to={to} size="small" variant="contained" sx={{ ml: 1 }}>
      New {kind.kind}
    </Button>
  );
}

interface TableProps<T extends Resource> {
  listing: Listing<T>;
  kindOf: (object: T) => Kind;
  columns: Column<ObjectRow<T>>[];
  empty: string;
}

export function ObjectTable<T extends Resource>(props: TableProps<T>): ReactNode {
  const { items, isComplete } = props.listing;
  const rows = useMemo(() => items.map(objectRow), [items]);
  const columns: Column<ObjectRow<T>>[] = [
    {
      label: 'Name',
      getter: ({ object }) => <ObjectLink kind={props.kindOf(object)} to={keyOf(object)} />,
    },
    ...props.columns,
    { label: 'Description', getter: ({ object }) => <Lines of={[descriptionOf(object)]} /> },
  ];
  return <RowTable rows={rows} columns={columns} isComplete={isComplete} empty={props.empty} />;
}
