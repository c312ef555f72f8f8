/** Buttons that change an object. Each is shown only to those who may use it. */

import { ConfirmDialog } from '@kinvolk/headlamp-plugin/lib/CommonComponents';
import { Button } from '@mui/material';
import { useSnackbar } from 'notistack';
import { type ReactNode, useCallback, useState } from 'react';
import { Link } from 'react-router-dom';
import { annotate, approve, isAllowed, remove } from '../api/client.ts';
import { useLoaded } from '../api/hooks.ts';
import { urlOf } from '../routes.ts';
import {
  type HeldDeletions,
  keyOf,
  type Kind,
  RECONCILE_REQUEST,
  type Resource,
  ZONE,
  type Zone,
} from '../rules/objects.ts';
import { Lines } from './labels.tsx';

interface Subject {
  kind: Kind;
  object: Resource;
}

const LOOK = { size: 'small', variant: 'outlined' } as const;

function useMay(verb: string, kind: Kind, object: Resource): boolean {
  const { namespace, name } = object.metadata;
  const ask = useCallback(
    () => isAllowed(verb, kind, namespace, name),
    [verb, kind, namespace, name],
  );
  const { value, failure } = useLoaded(ask);
  return value ?? failure !== undefined;
}

/** Gives a function that says how a request ended. */
function useReport(): (request: Promise<void>, done: string) => void {
  const { enqueueSnackbar } = useSnackbar();
  return (request, done) =>
    request.then(
      () => enqueueSnackbar(done, { variant: 'success' }),
      (error: Error) => enqueueSnackbar(error.message, { variant: 'error' }),
    );
}

export function EditButton({ kind, object }: Subject): ReactNode {
  return (
    useMay('update', kind, object) && (
      <Button {...LOOK} component={Link} to={urlOf(kind, 'edit', keyOf(object))}>
        Edit
      </Button>
    )
  );
}

export function ReconcileButton({ zone }: { zone: Zone }): ReactNode {
  const report = useReport();
  const request = (): Promise<void> =>
    annotate(ZONE, zone, { [RECONCILE_REQUEST]: new Date().toISOString() });
  return (
    useMay('patch', ZONE, zone) && (
      <Button {...LOOK} onClick={() => report(request(), 'Reconcile requested')}>
        Reconcile
      </Button>
    )
  );
}

export function DeleteButton({ kind, object, effect }: Subject & { effect: string }): ReactNode {
  const question = (): Question => ({
    title: `Delete ${kind.kind} ${keyOf(object)}?`,
    text: effect,
    act: () => remove(kind, object),
    done: 'Deletion requested',
  });
  return useMay('delete', kind, object) && <Confirmed label="Delete" question={question} />;
}

export function ApproveButton({ zone, held }: { zone: Zone; held: HeldDeletions }): ReactNode {
  const question = (): Question => ({
    title: `Delete these from ${zone.spec.domainName}?`,
    text: <Lines of={held.records} />,
    act: () => approve(zone, held.token),
    done: 'Deletions approved',
  });
  return useMay('patch', ZONE, zone) && <Confirmed label="Approve deletions" question={question} />;
}

interface Question {
  title: string;
  text: ReactNode;
  act: () => Promise<void>;
  done: string;
}

/** The question is fixed when the dialog opens, so what is done is what was read. */
function Confirmed({ label, question }: { label: string; question: () => Question }): ReactNode {
  const report = useReport();
  const [asked, setAsked] = useState<Question>();
  return (
    <>
      <Button {...LOOK} variant="contained" color="error" onClick={() => setAsked(question())}>
        {label}
      </Button>
      {asked && (
        <ConfirmDialog
          open
          title={asked.title}
          description={asked.text}
          cancelLabel="Cancel"
          confirmLabel="Delete"
          handleClose={() => setAsked(undefined)}
          onConfirm={() => report(asked.act(), asked.done)}
        />
      )}
    </>
  );
}
