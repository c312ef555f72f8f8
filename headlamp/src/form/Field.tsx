/** An editor for any value that has a schema. */

import { Box, Button, FormHelperText, Typography } from '@mui/material';
import { createContext, type ReactNode, useContext, useState } from 'react';
import { childPath, type Fault, messagesAt } from '../rules/faults.ts';
import type { Json, JsonObject, Schema } from '../rules/objects.ts';
import { blank, isClosed, isObject } from '../rules/schema.ts';
import { ChoiceInput, type InputProps, JsonInput, TextInput } from './inputs.tsx';

export const FormContext = createContext<{ faults: Fault[]; fixed: string[] }>({
  faults: [],
  fixed: [],
});

export interface FieldProps {
  path: string;
  label: string;
  schema: Schema;
  value: Json | undefined;
  onChange: (value: Json | undefined) => void;
  isRequired?: boolean;
  isFixed?: boolean;
}

export function Field(given: FieldProps): ReactNode {
  const { faults, fixed } = useContext(FormContext);
  const props = { ...given, isFixed: given.isFixed || fixed.includes(given.path) };
  const { schema, value } = props;
  const input: InputProps = { ...props, errors: messagesAt(faults, props.path) };
  const canBeObject = value === undefined || isObject(value);
  if (schema.enum || schema.type === 'boolean') return <ChoiceInput {...input} />;
  if (/string|integer|number/.test(schema.type ?? '')) return <TextInput {...input} />;
  if (schema.items && (value === undefined || Array.isArray(value))) return <List {...props} />;
  if (canBeObject && typeof schema.additionalProperties === 'object' && !schema.properties) {
    return <Pairs {...props} />;
  }
  if (canBeObject && isClosed(schema)) return <Struct {...props} />;
  return <JsonInput {...input} />;
}

/** The fields of an object, with no frame. Properties that the schema lacks are kept. */
export function Properties({ path, schema, value, onChange, isFixed }: FieldProps): ReactNode {
  const object = isObject(value) ? value : {};
  return Object.entries(schema.properties ?? {}).map(([name, field]) => (
    <Field
      key={name}
      path={childPath(path, name)}
      label={name}
      schema={field}
      value={object[name]}
      onChange={next => onChange({ ...object, [name]: next })}
      isRequired={schema.required?.includes(name)}
      isFixed={isFixed}
    />
  ));
}

function Struct(props: FieldProps): ReactNode {
  const { path, label, schema, value, onChange, isRequired, isFixed } = props;
  const isThere = isRequired || value !== undefined;
  const keys = isThere ? Object.keys(schema.properties ?? {}) : [];
  const action = !isRequired && !isFixed && (
    <Action
      verb={isThere ? 'Remove' : 'Set'}
      what={label}
      onClick={() => onChange(isThere ? undefined : blank(schema))}
    />
  );
  const hasText = Object.values(schema.properties ?? {}).every(it => it.type === 'string');
  return (
    <Frame {...props} inner={keys.map(key => childPath(path, key))} action={action}>
      {isThere && (
        <Box sx={hasText ? SIDE_BY_SIDE : STACKED}>
          <Properties {...props} />
        </Box>
      )}
    </Frame>
  );
}

/** Keys that follow their rows when one is removed, so that each input keeps its own text. */
function useRowKeys(count: number): [string[], () => void] {
  const [removals, setRemovals] = useState(0);
  const keys = Array.from({ length: count }, (_, index) => `${removals}.${index}`);
  return [keys, () => setRemovals(removals + 1)];
}

function List(props: FieldProps): ReactNode {
  const { path, label, schema, value, onChange, isRequired } = props;
  const items = Array.isArray(value) ? value : [];
  const [keys, renew] = useRowKeys(items.length);
  const remove = (index: number): void => {
    renew();
    onChange(items.length > 1 || isRequired ? items.toSpliced(index, 1) : undefined);
  };
  const add = (): void => onChange([...items, blank(schema.items ?? {})]);
  return (
    <Frame
      {...props}
      inner={items.map((_, index) => childPath(path, index))}
      action={<Action verb="Add" what={`to ${label}`} onClick={add} />}
    >
      {items.map((item, index) => (
        <Box key={keys[index]} sx={ROW}>
          <Field
            path={childPath(path, index)}
            label={`${label} ${index + 1}`}
            schema={{ ...schema.items, description: undefined }}
            value={item}
            onChange={next => onChange(items.with(index, next ?? ''))}
            isRequired
          />
          <Action verb="Remove" what={`${label} ${index + 1}`} onClick={() => remove(index)} />
        </Box>
      ))}
    </Frame>
  );
}

function Pairs(props: FieldProps): ReactNode {
  const { path, label, schema, value, onChange } = props;
  // Kept apart from the value, which cannot hold a key twice while one is being typed.
  const [pairs, setPairs] = useState(() => Object.entries((value ?? {}) as JsonObject));
  const [keys, renew] = useRowKeys(pairs.length);
  const set = (next: typeof pairs): void => {
    setPairs(next);
    onChange(next.length > 0 ? Object.fromEntries(next) : undefined);
  };
  const remove = (index: number): void => {
    renew();
    set(pairs.toSpliced(index, 1));
  };
  const values = schema.additionalProperties as Schema;
  const add = (): void => set([...pairs, ['', blank(values)]]);
  const isRepeated = (key: string): boolean => pairs.filter(it => it[0] === key).length > 1;
  return (
    <Frame
      {...props}
      inner={pairs.map(([key]) => childPath(path, key))}
      action={<Action verb="Add" what={`to ${label}`} onClick={add} />}
    >
      {pairs.map(([key, item], index) => (
        <Box key={keys[index]} sx={ROW}>
          <TextInput
            path={`${path} key ${index + 1}`}
            label="key"
            schema={{}}
            value={key}
            onChange={next => set(pairs.with(index, [String(next ?? ''), item]))}
            errors={isRepeated(key) ? ['This key is here twice.'] : []}
            blocksSaving={isRepeated(key)}
          />
          <Field
            path={childPath(path, key)}
            label="value"
            schema={values}
            value={item}
            onChange={next => set(pairs.with(index, [key, next ?? '']))}
          />
          <Action verb="Remove" what={`${label} ${index + 1}`} onClick={() => remove(index)} />
        </Box>
      ))}
    </Frame>
  );
}

export const STACKED = { display: 'flex', flexDirection: 'column', gap: 2 };
export const SIDE_BY_SIDE = { display: 'flex', gap: 2, alignItems: 'flex-start' };
const ROW = { ...SIDE_BY_SIDE, gap: 1, mt: 1 };

interface FrameProps extends FieldProps {
  /** The paths of the fields inside, which show their own faults. */
  inner: string[];
  action: ReactNode;
  children: ReactNode;
}

function Frame({ path, label, schema, inner, action, children }: FrameProps): ReactNode {
  const errors = messagesAt(useContext(FormContext).faults, path, inner);
  const borderColor = errors.length > 0 ? 'error.main' : 'divider';
  return (
    <Box role="group" aria-label={path} sx={{ flex: 1, pl: 2, borderLeft: 2, borderColor }}>
      <Box sx={{ display: 'flex', gap: 1, alignItems: 'center' }}>
        <Typography fontWeight="bold">{label}</Typography>
        {action}
      </Box>
      <FormHelperText sx={{ mt: 0, mb: 1 }}>{schema.description}</FormHelperText>
      {errors.map(error => (
        <FormHelperText key={error} error sx={{ mb: 1 }}>
          {error}
        </FormHelperText>
      ))}
      {children}
    </Box>
  );
}

function Action(props: { verb: string; what: string; onClick: () => void }): ReactNode {
  return (
    <Button size="small" aria-label={`${props.verb} ${props.what}`} onClick={props.onClick}>
      {props.verb}
    </Button>
  );
}
