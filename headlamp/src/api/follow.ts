/**
 * Lists a collection and then watches it. Headlamp's own hooks show nothing until they have the whole
 * list, and render for each event, which is too slow for a large zone.
 */

import { ApiProxy } from '@kinvolk/headlamp-plugin/lib';
import type { Resource } from '../rules/objects.ts';
import type { Failure } from './client.ts';

/** A short first page fills the screen. */
const FIRST_PAGE = 200;
const PAGE = 2500;
const BATCH_MS = 150;
const RETRY_MS = 5000;

export interface Listing<T> {
  items: T[];
  isComplete: boolean;
  failure?: Failure;
}

interface Page<T> {
  items: T[];
  metadata: { resourceVersion: string; continue?: string };
}

/** Reports the collection whenever it changes, until `signal` aborts. */
export async function follow<T extends Resource>(
  path: string,
  selectors: Record<string, string>,
  signal: AbortSignal,
  report: (listing: Listing<T>) => void,
): Promise<void> {
  const url = (more: Record<string, string>): string =>
    `${path}?${new URLSearchParams({ ...selectors, ...more })}`;
  let last: Listing<T> = { items: [], isComplete: false };
  const tell = (listing: Listing<T>): void => {
    if (!signal.aborted) report((last = listing));
  };
  while (!signal.aborted) {
    const byUid = new Map<string, T>();
    const keep = (object: T): void => {
      delete object.metadata.managedFields;
      byUid.set(object.metadata.uid, object);
    };
    try {
      let page: Page<T> | undefined;
      do {
        const limit = String(page ? PAGE : FIRST_PAGE);
        const next = url({ limit, continue: page?.metadata.continue ?? '' });
        page = (await ApiProxy.request(next, { signal })) as Page<T>;
        page.items.forEach(keep);
        const isComplete = !page.metadata.continue;
        // A second listing replaces the first only when it is whole.
        if (isComplete || !last.isComplete) tell({ items: [...byUid.values()], isComplete });
      } while (page.metadata.continue);

      let timer: number | undefined;
      const { resourceVersion } = page.metadata;
      await watch<T>(url({ watch: '1', resourceVersion }), signal, (type, object) => {
        if (type === 'DELETED') byUid.delete(object.metadata.uid);
        else keep(object);
        timer ??= window.setTimeout(() => {
          timer = undefined;
          tell({ items: [...byUid.values()], isComplete: true });
        }, BATCH_MS);
      });
    } catch (error) {
      // What was known stays through an outage, so that a form keeps what was typed.
      const failure = error as Failure;
      const isRefused = failure.status === 403 || failure.status === 404;
      tell({ items: isRefused ? [] : last.items, isComplete: true, failure });
    }
    await new Promise(resolve => setTimeout(resolve, RETRY_MS));
  }
}

/** Ends when the watch does. */
function watch<T>(
  url: string,
  signal: AbortSignal,
  onEvent: (type: string, object: T) => void,
): Promise<void> {
  return new Promise(resolve => {
    if (signal.aborted) return resolve();
    const end = (): void => {
      signal.removeEventListener('abort', end);
      stream.cancel();
      // That misses a socket which Headlamp is still opening.
      setTimeout(stream.cancel, RETRY_MS);
      resolve();
    };
    const stream = ApiProxy.stream<{ type: string; object: T }>(
      url,
      ({ type, object }) => (type === 'ERROR' || signal.aborted ? end() : onEvent(type, object)),
      { isJson: true, failCb: end },
    );
    signal.addEventListener('abort', end);
  });
}
