/** A list to pick a new object's Zone, class or Provider from. */

import { TextField } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { useProviders, useVisible } from '../api/hooks.ts';
import {
  type JsonObject,
  type Kind,
  RECORD_SET,
  type RecordSet,
  ZONE,
  type Zone,
  ZONE_CLASS,
  type ZoneClass,
} from '../rules/objects.ts';
import { classPresets, type Preset, providerPresets, zonePresets } from '../rules/presets.ts';

interface Props {
  onPick: (spec: JsonObject) => void;
}

export function Presets({ kind, onPick }: Props & { kind: Kind }): ReactNode {
  if (kind === RECORD_SET) return <Zones onPick={onPick} />;
  if (kind === ZONE) return <Classes onPick={onPick} />;
  return kind === ZONE_CLASS && <Providers onPick={onPick} />;
}

function Zones(props: Props): ReactNode {
  const zones = useVisible<Zone>([{ kind: ZONE }]);
  const recordSets = useVisible<RecordSet>(zones.isPartial ? [{ kind: RECORD_SET }] : []);
  return <Choice {...props} label="Zone" presets={zonePresets(zones.items, recordSets.items)} />;
}

function Classes(props: Props): ReactNode {
  const { items } = useVisible<ZoneClass>([{ kind: ZONE_CLASS }]);
  return <Choice {...props} label="Class" presets={classPresets(items)} />;
}

function Providers(props: Props): ReactNode {
  return <Choice {...props} label="Provider" presets={providerPresets(useProviders().items)} />;
}

function Choice(props: Props & { label: string; presets: Preset[] }): ReactNode {
  const [chosen, setChosen] = useState('');
  const pick = (label: string): void => {
    setChosen(label);
    props.onPick(props.presets.find(it => it.label === label)?.spec ?? {});
  };
  return (
    props.presets.length > 0 && (
      <TextField
        select
        size="small"
        variant="outlined"
        id="preset"
        label={props.label}
        helperText="Fills in the next fields. If yours is not listed, type them."
        InputLabelProps={{ shrink: true }}
        SelectProps={{ native: true }}
        value={chosen}
        onChange={({ target }) => pick(target.value)}
      >
        <option value="" />
        {props.presets.map(({ label }) => (
          <option key={label}>{label}</option>
        ))}
      </TextField>
    )
  );
}
