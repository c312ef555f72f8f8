/** Registers the sidebar entries and the pages. */

import dnsIcon from '@iconify/icons-mdi/dns';
import { registerRoute, registerSidebarEntry } from '@kinvolk/headlamp-plugin/lib';
import type { ComponentType, ReactNode } from 'react';
import { EditPage, NewPage } from './pages/Editing.tsx';
import { IdentityList, IdentityPage, WithIdentityKind } from './pages/Identities.tsx';
import { Overview } from './pages/Overview.tsx';
import { RecordSetList, RecordSetPage } from './pages/RecordSets.tsx';
import { ZoneClassList, ZoneClassPage } from './pages/ZoneClasses.tsx';
import { ZoneList, ZonePage } from './pages/Zones.tsx';
import { IDENTITIES, routeName, type View } from './routes.ts';
import { type Kind, RECORD_SET, ZONE, ZONE_CLASS } from './rules/objects.ts';

type Page = ComponentType<{ kind: Kind }>;

/** Without a `kind`, the URL names one. */
function section(label: string, List: ComponentType, Detail: Page, kind?: Kind): void {
  const name = kind?.plural ?? IDENTITIES;
  const [sidebar, url] = [`dns-${name}`, `/dns/${name}`];
  registerSidebarEntry({ parent: 'dns', name: sidebar, label, url });
  const add = (view: View, path: string, component: () => ReactNode): void =>
    registerRoute({ name: routeName(name, view), path, sidebar, exact: true, component });
  const base = kind ? url : `${url}/:resource`;
  const show = (Page: Page) => (): ReactNode =>
    kind ? <Page kind={kind} /> : <WithIdentityKind page={Page} />;
  add('list', url, () => <List />);
  add('new', `${base}/new`, show(NewPage));
  add('detail', `${base}/:namespace/:name`, show(Detail));
  add('edit', `${base}/:namespace/:name/edit`, show(EditPage));
}

registerSidebarEntry({ parent: null, name: 'dns', label: 'DNS', url: '/dns', icon: dnsIcon });
registerSidebarEntry({ parent: 'dns', name: 'dns-overview', label: 'Overview', url: '/dns' });
registerRoute({
  name: 'DNS',
  path: '/dns',
  sidebar: 'dns-overview',
  exact: true,
  component: () => <Overview />,
});
section('Zones', ZoneList, ZonePage, ZONE);
section('Record sets', RecordSetList, RecordSetPage, RECORD_SET);
section('Zone classes', ZoneClassList, ZoneClassPage, ZONE_CLASS);
section('Identities', IdentityList, IdentityPage);
