/** The cluster's objects as React state. */

import { K8s } from '@kinvolk/headlamp-plugin/lib';
import { useEffect, useMemo, useState } from 'react';
import { useSelector } from 'react-redux';
import { type Kind, PROVIDER, type Provider, type Resource } from '../rules/objects.ts';
import { type Failure, pathOf } from './client.ts';
import { follow, type Listing } from './follow.ts';

export interface Query {
  kind: Kind;
  /** All, if left out. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

/** Everything that any of the queries finds, kept up to date. */
export function useListing<T extends Resource>(queries: Query[]): Listing<T> {
  const key = JSON.stringify(queries);
  const [state, setState] = useState<{ key: string; parts: Listing<T>[] }>();
  useEffect(() => {
    const control = new AbortController();
    const all: Query[] = JSON.parse(key);
    let parts = all.map((): Listing<T> => ({ items: [], isComplete: false }));
    all.forEach(({ kind, namespace, ...selectors }, index) =>
      follow<T>(pathOf(kind, namespace), selectors, control.signal, part => {
        parts = parts.with(index, part);
        setState({ key, parts });
      }),
    );
    return () => control.abort();
  }, [key]);
  return useMemo(() => {
    if (state?.key !== key) return { items: [], isComplete: key === '[]' };
    return {
      items: state.parts.flatMap(part => part.items),
      isComplete: state.parts.every(part => part.isComplete),
      failure: state.parts.find(part => part.failure)?.failure,
    };
  }, [state, key]);
}

export function useObject<T extends Resource>(
  kind: Kind,
  namespace: string,
  name: string,
): Listing<T> {
  return useListing<T>([{ kind, namespace, fieldSelector: `metadata.name=${name}` }]);
}

export function useProviders(): Listing<Provider> {
  return useListing<Provider>([{ kind: PROVIDER }]);
}

/** Those that Headlamp's filter or its settings name. None means all. */
export function useNamespaces(): string[] {
  const chosen = useSelector(
    (state: { filter: { namespaces: Set<string> } }) => state.filter.namespaces,
  );
  return chosen.size > 0 ? [...chosen] : K8s.cluster.getAllowedNamespaces();
}

export function within(namespaces: string[], query: Query): Query[] {
  return namespaces.length > 0 ? namespaces.map(namespace => ({ ...query, namespace })) : [query];
}

/** From all namespaces or, for a user who may not list them, from Headlamp's and `own`. */
export function useVisible<T extends Resource>(
  queries: Query[],
  own: string[] = [],
): Listing<T> & { isPartial: boolean } {
  const namespaces = [...new Set([...useNamespaces(), ...own])];
  const all = useListing<T>(queries);
  const isPartial = all.failure?.status === 403;
  const some = useListing<T>(isPartial ? queries.flatMap(it => within(namespaces, it)) : []);
  return { ...(isPartial ? { ...some, failure: undefined } : all), isPartial };
}

/** The result of `load`, which runs again when it changes. */
export function useLoaded<T>(load: () => Promise<T>): { value?: T; failure?: Failure } {
  const [state, setState] = useState<{ value?: T; failure?: Failure }>({});
  useEffect(() => {
    let isCurrent = true;
    load().then(
      value => isCurrent && setState({ value }),
      failure => isCurrent && setState({ failure }),
    );
    return () => {
      isCurrent = false;
    };
  }, [load]);
  return state;
}
