/** One state for each object, from its conditions. */

import advice from './advice.json' with { type: 'json' };
import { type Condition, type DnsRecord, HELD, type Resource } from './objects.ts';

/** The worst first. */
export const PHASES = ['Failed', 'Held', 'Deleting', 'Pending', 'Ready'] as const;
export type Phase = (typeof PHASES)[number];

export interface State {
  phase: Phase;
  reason: string;
  message: string;
}

const ORDER = ['Accepted', 'Programmed', 'Ready'];

export function stateOf(object: Resource): State {
  const { generation = 0, deletionTimestamp } = object.metadata;
  const all = ORDER.flatMap(type => object.status?.conditions?.find(it => it.type === type) ?? []);
  const isStale = (it: Condition): boolean => (it.observedGeneration ?? generation) < generation;
  const open = all.find(it => it.status !== 'True' && !isStale(it));
  const isWaiting = ['ProviderChangePending', 'Accepted'].includes(open?.reason ?? '');
  if (open?.status === 'False' && !isWaiting) return explained('Failed', open);
  if (deletionTimestamp) return explained('Deleting', open ?? { reason: 'Deleting' });
  if (open) return explained('Pending', open);
  const last = all.at(-1);
  if (!last || all.some(isStale)) return explained('Pending', { reason: 'NotObserved' });
  return explained('Ready', last);
}

export function stateOfEntry(entry: DnsRecord): State {
  const state = stateOf(entry);
  if (state.phase === 'Failed') return state;
  if (entry.spec?.endpoint?.labels?.order === 'delete') {
    return explained('Deleting', { reason: 'Deleting' });
  }
  return entry.metadata.labels?.[HELD] ? explained('Held', { reason: 'HeldDeletion' }) : state;
}

function explained(phase: Phase, cause: { reason: string; message?: string }): State {
  return { phase, reason: cause.reason, message: cause.message ?? '' };
}

/** The manual's words for a reason. A third party's own reasons have none. */
export function adviceFor(reason: string): string {
  return Object.hasOwn(advice, reason) ? advice[reason as keyof typeof advice] : '';
}
