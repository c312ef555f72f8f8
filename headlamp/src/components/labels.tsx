/** Small pieces of text. */

import { Link, StatusLabel } from '@kinvolk/headlamp-plugin/lib/CommonComponents';
import { Box, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { routeOf } from '../routes.ts';
import type { Json, Kind } from '../rules/objects.ts';
import { adviceFor, type Phase, type State } from '../rules/state.ts';

export const COLOURS = {
  Failed: 'error',
  Held: 'warning',
  Deleting: 'warning',
  Pending: '',
  Ready: 'success',
} as const satisfies Record<Phase, string>;

export function StateLabel({ state }: { state: State }): ReactNode {
  const text = state.phase === 'Ready' ? state.reason : state.phase;
  return <StatusLabel status={COLOURS[state.phase]}>{text}</StatusLabel>;
}

/** The reason, the controller's message, and what to do. */
export function Explanation({ state }: { state: State }): ReactNode {
  return (
    state.phase !== 'Ready' && (
      <Box sx={{ overflowWrap: 'anywhere', whiteSpace: 'normal' }}>
        <Typography variant="body2">
          <b>{state.reason}</b> {state.message}
        </Typography>
        <Typography variant="body2" color="text.secondary">
          {adviceFor(state.reason)}
        </Typography>
      </Box>
    )
  );
}

/** `to` is a `namespace/name`. */
export function ObjectLink(props: { kind: Kind; to: string; children?: ReactNode }): ReactNode {
  const text = props.children ?? props.to;
  // A reference is stored as it was typed, and may be no object's name.
  const isName = /^[a-z0-9-]+\/[a-z0-9][a-z0-9.-]*$/.test(props.to);
  return isName ? <Link {...routeOf(props.kind, 'detail', props.to)}>{text}</Link> : text;
}

/** One line for each, and at most `limit` of them. */
export function Lines({ of, limit = Infinity }: { of: string[]; limit?: number }): ReactNode {
  const rest = of.length > limit ? [`and ${of.length - limit} more`] : [];
  return (
    <Box component="span" sx={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
      {[...of.slice(0, limit), ...rest].join('\n')}
    </Box>
  );
}

/** For a row that is hidden when there is no value. */
export function json(value: Json | undefined): ReactNode {
  return value !== undefined && <Lines of={[JSON.stringify(value, null, 2)]} />;
}

export function NoLedger(): ReactNode {
  return (
    <Note>
      Records from Ingresses and other sources may be missing: DNSRecords cannot be listed.
    </Note>
  );
}

export function Note({ children }: { children: ReactNode }): ReactNode {
  return (
    <Typography variant="body2" color="text.secondary" mt={1}>
      {children}
    </Typography>
  );
}
