/** Why the cluster gave no answer, and the way on. */

import { Alert, AlertTitle, Box, Button, TextField, Typography } from '@mui/material';
import { type FormEvent, type ReactNode, useState } from 'react';
import { useDispatch } from 'react-redux';
import type { Failure } from '../api/client.ts';

interface Props {
  failure: Failure;
  /** Whether the request would be another one under Headlamp's namespace filter. */
  canNarrow?: boolean;
}

export function Trouble({ failure, canNarrow }: Props): ReactNode {
  if (failure.status === 404) {
    return (
      <Alert severity="info" sx={{ my: 2 }}>
        <AlertTitle>Zonewarden is not installed in this cluster</AlertTitle>
        Its CustomResourceDefinitions are missing. Ask the platform team to install its Helm chart.
      </Alert>
    );
  }
  const isForbidden = failure.status === 403;
  return (
    <Alert severity={isForbidden ? 'warning' : 'error'} sx={{ my: 2 }}>
      <AlertTitle>{isForbidden ? 'You may not see this' : 'The request failed'}</AlertTitle>
      <Typography variant="body2" gutterBottom>
        {failure.message}
      </Typography>
      {isForbidden &&
        'Ask the platform team for access. The role zonewarden-view shows Zones and RecordSets.'}
      {isForbidden && canNarrow && <NamespaceChoice />}
    </Alert>
  );
}

/** Headlamp's own filter offers only namespaces that the user may list. */
function NamespaceChoice(): ReactNode {
  const dispatch = useDispatch();
  const [namespace, setNamespace] = useState('');
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    dispatch({ type: 'filter/setNamespaceFilter', payload: namespace.match(/[^\s,]+/g) ?? [] });
  };
  return (
    <Box component="form" onSubmit={submit} sx={{ display: 'flex', gap: 1, mt: 2 }}>
      <TextField
        id="own-namespace"
        size="small"
        variant="outlined"
        label="Your namespace"
        value={namespace}
        onChange={({ target }) => setNamespace(target.value)}
      />
      <Button type="submit" variant="contained">
        Show it
      </Button>
    </Box>
  );
}
