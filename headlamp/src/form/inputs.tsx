/** Inputs for single values. */

import { TextField, type TextFieldProps } from '@mui/material';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { Json } from '../rules/objects.ts';
import { typed } from '../rules/schema.ts';
import type { FieldProps } from './Field.tsx';

export interface InputProps extends FieldProps {
  errors: string[];
  /** The form's value is not what the input shows, so the browser must not submit it. */
  blocksSaving?: boolean;
}

function Input({ of, ...rest }: { of: InputProps } & TextFieldProps): ReactNode {
  const ref = useRef<HTMLInputElement>(null);
  const objection = of.blocksSaving ? of.errors[0] : '';
  useEffect(() => ref.current?.setCustomValidity(objection), [objection]);
  return (
    <TextField
      fullWidth
      size="small"
      variant="outlined"
      id={of.path}
      name={of.path}
      label={of.label}
      inputRef={ref}
      InputLabelProps={{ shrink: true, required: of.isRequired }}
      disabled={of.isFixed}
      error={of.errors.length > 0}
      helperText={of.errors.join('\n') || of.schema.description}
      FormHelperTextProps={{ sx: { whiteSpace: 'pre-line' } }}
      {...rest}
    />
  );
}

export function TextInput(props: InputProps & { isMultiline?: boolean }): ReactNode {
  const { schema, value, onChange } = props;
  // "1.50" stays as it was typed, although its value is 1.5.
  const [text, setText] = useState('');
  return (
    <Input
      of={props}
      multiline={props.isMultiline}
      placeholder={schema.default?.toString()}
      value={typed(schema, text) === value ? text : String(value ?? '')}
      onChange={({ target }) => {
        setText(target.value);
        onChange(typed(schema, target.value));
      }}
    />
  );
}

export function ChoiceInput(props: InputProps): ReactNode {
  const { schema, value, onChange } = props;
  const choices = new Set<Json>(schema.enum ?? [true, false]);
  if (value !== undefined) choices.add(value);
  return (
    <Input
      of={props}
      select
      SelectProps={{ native: true }}
      value={JSON.stringify(value) ?? ''}
      onChange={({ target }) => onChange(target.value ? JSON.parse(target.value) : undefined)}
    >
      <option value="">{schema.default === undefined ? '' : `default: ${schema.default}`}</option>
      {[...choices].map(choice => (
        <option key={JSON.stringify(choice)} value={JSON.stringify(choice)}>
          {String(choice)}
        </option>
      ))}
    </Input>
  );
}

/** For a value whose shape is not known. */
export function JsonInput(props: InputProps): ReactNode {
  const [text, setText] = useState(() => JSON.stringify(props.value, null, 2) ?? '');
  const [error, setError] = useState('');
  const change = (next: string): void => {
    setText(next);
    try {
      props.onChange(next.trim() ? JSON.parse(next) : undefined);
      setError('');
    } catch (cause) {
      setError(`This is not JSON: ${(cause as Error).message}`);
    }
  };
  const of = { ...props, label: `${props.label} (JSON)` };
  return (
    <Input
      of={error ? { ...of, errors: [error], blocksSaving: true } : of}
      multiline
      value={text}
      onChange={({ target }) => change(target.value)}
    />
  );
}
