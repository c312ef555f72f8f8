/** The names of the plugin's routes. All kinds of identity share one set. */

import { Router } from '@kinvolk/headlamp-plugin/lib';
import { GROUP, type Kind } from './rules/objects.ts';

export type View = 'list' | 'new' | 'detail' | 'edit';

export const IDENTITIES = 'identities';

export interface Route {
  routeName: string;
  params: Record<string, string>;
}

export function routeName(section: string, view: View): string {
  return `dns-${section}-${view}`;
}

/** How a URL names a kind of identity. */
export function resourceOf(kind: Kind): string {
  return `${kind.plural}.${kind.group}`;
}

/** `key` is an object's `namespace/name`. */
export function routeOf(kind: Kind, view: View, key = '/'): Route {
  const [namespace, name] = key.split('/');
  return {
    routeName: routeName(kind.group === GROUP ? kind.plural : IDENTITIES, view),
    params: { resource: resourceOf(kind), namespace, name },
  };
}

export function urlOf(kind: Kind, view: View, key?: string): string {
  const route = routeOf(kind, view, key);
  return Router.createRouteURL(route.routeName, route.params);
}
