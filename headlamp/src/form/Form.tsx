/** Creates or edits an object. The server judges it, in a dry run while the user types. */

import { Link } from '@kinvolk/headlamp-plugin/lib/CommonComponents';
import { Alert, Box, Button, type Theme } from '@mui/material';
import { type FormEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { useHistory } from 'react-router-dom';
import { type Draft, save } from '../api/client.ts';
import { useProviders } from '../api/hooks.ts';
import { routeOf, urlOf } from '../routes.ts';
import { childPath, type Fault, faultsOf, isWithin, messagesAt } from '../rules/faults.ts';
import {
  type Json,
  type JsonObject,
  type Kind,
  RECORD_SET,
  type Resource,
  type Schema,
} from '../rules/objects.ts';
import { fixedPaths, formSchema, isClosed, isFilledIn, withBodyOfType } from '../rules/schema.ts';
import { Field, FormContext, Properties, SIDE_BY_SIDE, STACKED } from './Field.tsx';
import { TextInput } from './inputs.tsx';
import { Presets } from './Presets.tsx';

const PAUSE_MS = 400;

/** Headlamp's red is too dark for small text in its dark theme. */
function legibleErrors({ palette }: Theme): Record<string, { color: string }> {
  const color = palette.mode === 'dark' ? '#ff8a80' : palette.error.main;
  return { '& label.Mui-error, & p.Mui-error': { color } };
}

interface Props {
  kind: Kind;
  /** The schema of the kind's spec. */
  crd: Schema;
  start: Draft;
  /** The object as it was when editing began. */
  opened?: Resource;
}

interface Verdict {
  of: Draft;
  faults: Fault[];
  warnings: string;
}

async function attempt(
  kind: Kind,
  draft: Draft,
  opened: Resource | undefined,
  isDryRun: boolean,
): Promise<Verdict> {
  const missing = (['namespace', 'name'] as const).filter(field => !draft[field].trim());
  const faults = missing.map(field => ({ field: `metadata.${field}`, message: 'Required value' }));
  if (faults.length > 0) return { of: draft, faults, warnings: '' };
  try {
    return { of: draft, faults, warnings: await save(kind, draft, opened, isDryRun) };
  } catch (error) {
    return { of: draft, faults: faultsOf((error as Error).message), warnings: '' };
  }
}

export function Form({ kind, crd, start, opened }: Props): ReactNode {
  const history = useHistory();
  const providers = useProviders();
  const form = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useState(start);
  const [verdict, setVerdict] = useState<Verdict>();
  const [isSaving, setSaving] = useState(false);
  const schema = formSchema(kind.kind, crd, draft.spec, providers.items);

  // A form that is still being filled in gets no complaints about its blanks.
  const isComplete = Boolean(draft.name && draft.namespace) && isFilledIn(schema, draft.spec);
  const isDue = !isSaving && verdict?.of !== draft && (isComplete || verdict !== undefined);
  useEffect(() => {
    if (!isDue) return;
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const next = await attempt(kind, draft, opened, true);
      if (isCurrent) setVerdict(next);
    }, PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [kind, draft, opened, isDue]);

  async function submit(event: FormEvent): Promise<void> {
    event.preventDefault();
    setSaving(true);
    const result = await attempt(kind, draft, opened, false);
    if (result.faults.length === 0) {
      return history.push(urlOf(kind, 'detail', `${draft.namespace.trim()}/${draft.name.trim()}`));
    }
    setVerdict(result);
    setSaving(false);
    requestAnimationFrame(() =>
      form.current?.querySelector('.Mui-error')?.scrollIntoView({ block: 'center' }),
    );
  }

  function setSpec(value: Json | undefined): void {
    const spec = (value ?? {}) as JsonObject;
    const isRetyped = kind === RECORD_SET && spec.type !== draft.spec.type;
    setDraft({ ...draft, spec: isRetyped ? withBodyOfType(crd, spec) : spec });
  }

  const faults = verdict?.faults ?? [];
  const text = (field: 'namespace' | 'name' | 'description', description: string): ReactNode => (
    <TextInput
      path={`metadata.${field}`}
      label={field}
      schema={{ description }}
      value={draft[field]}
      onChange={next => setDraft({ ...draft, [field]: String(next ?? '') })}
      errors={messagesAt(faults, `metadata.${field}`)}
      isMultiline={field === 'description'}
      isRequired={field !== 'description'}
      isFixed={opened && field !== 'description'}
    />
  );
  const shown = Object.keys(schema.properties ?? {})
    .map(name => childPath('spec', name))
    .concat('metadata.namespace', 'metadata.name');
  const elsewhere = faults.filter(fault => !shown.some(path => isWithin(fault, path)));
  const Spec = isClosed(schema) ? Properties : Field;
  const back = opened && `${draft.namespace}/${draft.name}`;
  return (
    <Box
      component="form"
      ref={form}
      onSubmit={submit}
      sx={[STACKED, legibleErrors, { maxWidth: 900, py: 2 }]}
    >
      <Box sx={SIDE_BY_SIDE}>
        {text('namespace', 'Where the object is kept.')}
        {text('name', "The object's name in Kubernetes.")}
      </Box>
      {text('description', 'Free text for people.')}
      {!opened && <Presets kind={kind} onPick={spec => setSpec({ ...draft.spec, ...spec })} />}
      <FormContext.Provider value={{ faults, fixed: opened ? fixedPaths(kind.kind) : [] }}>
        <Spec path="spec" label="spec" schema={schema} value={draft.spec} onChange={setSpec} />
      </FormContext.Provider>
      {verdict && (
        <Summary verdict={verdict} elsewhere={elsewhere} isCurrent={verdict.of === draft} />
      )}
      <Box sx={{ ...SIDE_BY_SIDE, alignItems: 'center' }}>
        <Button type="submit" variant="contained" disabled={isSaving}>
          {opened ? 'Save' : 'Create'}
        </Button>
        <Link {...routeOf(kind, back ? 'detail' : 'list', back)}>Cancel</Link>
      </Box>
    </Box>
  );
}

function Summary(props: { verdict: Verdict; elsewhere: Fault[]; isCurrent: boolean }): ReactNode {
  const { faults, warnings } = props.verdict;
  const sx = { whiteSpace: 'pre-line', opacity: props.isCurrent ? 1 : 0.5 };
  const lines = props.elsewhere.map(it => [it.field, it.message].filter(Boolean).join(': '));
  if (faults.length > lines.length) lines.unshift('The server refuses the marked fields.');
  const severity = faults.length > 0 ? 'error' : warnings ? 'warning' : 'success';
  return (
    <Alert severity={severity} sx={sx}>
      {lines.join('\n') || warnings || 'The server accepts this. Nothing is saved yet.'}
    </Alert>
  );
}
