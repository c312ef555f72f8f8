/** The cluster starts with `deploy/examples`. `tenant` may edit in `shop`, and `nobody` nowhere. */

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { answers, get, kubectl, nsupdate, rig, start } from './session.ts';

const { as, stop } = await start();
after(stop);

const ZONE = '/dns/zones/dns/example-com';
const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';

const field = (page, path) => page.locator(`[name=${JSON.stringify(path)}]`);
const click = (page, name) =>
  page.locator('main').getByRole('button', { name, exact: true }).click();
const follow = (page, name) => page.getByRole('link', { name, exact: true }).first().click();
const visit = (page, list) => page.getByRole('navigation').getByText(list, { exact: true }).click();
const confirm = page => page.getByRole('dialog').getByText('Delete', { exact: true }).click();
const sees = (page, text) => page.getByText(text).first().waitFor();
const row = (page, text) => page.getByRole('row').filter({ hasText: text });
const beside = (page, path, text) =>
  page.locator(`[id=${JSON.stringify(`${path}-helper-text`)}]`, { hasText: text }).waitFor();

async function fill(page, values) {
  for (const [path, value] of Object.entries(values)) await field(page, path).fill(value);
}

function apply(kind, namespace, name, spec, more = {}) {
  const object = { apiVersion: 'dns.appthrust.io/v1alpha1', kind, metadata: { namespace, name } };
  kubectl('apply -f -', JSON.stringify({ ...object, spec, ...more }));
}

function applyRecord(name, spec) {
  const provider = { name: 'rfc2136.dns.appthrust.io', version: 'v1alpha1' };
  const common = { zoneRef: { name: 'example-com' }, provider, name, type: 'A', ttl: 60 };
  apply('RecordSet', 'dns', name, { ...common, a: { addresses: ['192.0.2.1'] }, ...spec });
}

test('the plugin names no icon that would be fetched', () =>
  assert.doesNotMatch(readFileSync('dist/main.js', 'utf8'), /mdi:/));

test('a tenant of one namespace is refused beside the field, then publishes and deletes', () =>
  as('tenant', '/dns/recordsets', async page => {
    await sees(page, 'You may not see this');
    await page.getByLabel('Your namespace').fill('shop');
    await click(page, 'Show it');
    await follow(page, 'New RecordSet');
    await page.locator('#preset').selectOption('dns/example-com');
    const address = 'spec.a.addresses[0]';
    await fill(page, { 'metadata.name': 'api', 'spec.name': 'login', [address]: '192.0.2.300' });
    await beside(page, 'spec.name', 'this name is not granted to shop');
    await beside(page, address, 'is not an IPv4 address');

    await fill(page, { 'spec.name': 'api.shop', [address]: '192.0.2.30' });
    await sees(page, 'The server accepts this');
    assert.equal(kubectl('-n shop get recordset api --ignore-not-found'), '');
    await click(page, 'Create');
    await sees(page, 'RecordSet api');
    await answers('api.shop.example.com', 'A', ['192.0.2.30']);

    await follow(page, 'Edit');
    assert.ok(await field(page, 'spec.name').isDisabled());
    await click(page, 'Add to addresses');
    await fill(page, { 'spec.a.addresses[1]': '192.0.2.31' });
    await click(page, 'Remove addresses 1');
    await click(page, 'Save');
    await answers('api.shop.example.com', 'A', ['192.0.2.31']);

    await click(page, 'Delete');
    await sees(page, 'that record is deleted from DNS');
    await confirm(page);
    await sees(page, 'It does not exist, or has been deleted');
    await answers('api.shop.example.com', 'A', []);
  }));

test('a description is edited, and markup in it or in a TXT value stays text', () =>
  as('admin', ZONE, async page => {
    const before = get('-n dns zone example-com');
    await follow(page, 'Edit');
    await fill(page, { 'metadata.description': MARKUP });
    await click(page, 'Save');
    await sees(page, 'Name servers');
    await sees(page, MARKUP);
    const { metadata, spec } = get('-n dns zone example-com');
    assert.equal(metadata.annotations['dns.appthrust.io/description'], MARKUP);
    assert.deepEqual(spec, before.spec);

    await follow(page, 'New RecordSet');
    await field(page, 'spec.type').selectOption('TXT');
    await fill(page, {
      'metadata.name': 'note',
      'spec.name': 'note',
      'spec.txt.values[0]': MARKUP,
    });
    await click(page, 'Create');
    await answers('note.example.com', 'TXT', [MARKUP]);
    await follow(page, 'dns/example-com');
    await row(page, 'dns/note').getByText(MARKUP).waitFor();
    assert.equal(await page.locator('main img').count(), 0);
  }));

test('Reconcile has a hand edit undone', () =>
  as('admin', ZONE, async page => {
    nsupdate('update delete shop.example.com A');
    await answers('shop.example.com', 'A', []);
    await click(page, 'Reconcile');
    await sees(page, 'Reconcile requested');
    await answers('shop.example.com', 'A', ['192.0.2.10']);
  }));

test("a Zone's page has its servers, grants, sources' records and held deletions", () =>
  as('admin', ZONE, async page => {
    await sees(page, get('-n dns zone example-com').status.nameServers[0]);
    await row(page, 'team=shop').getByText('(.+\\.)?shop').waitFor();
    await row(page, 'ingress/shop/web').getByText('Programmed').waitFor();
    await page.getByLabel('Filter').fill('CNAME www');
    await page
      .getByRole('status')
      .getByText(/^1 of \d+$/)
      .waitFor();
    await page.getByLabel('Filter').fill('');

    kubectl('-n dns annotate zone example-com dns.appthrust.io/paused=true');
    await sees(page, 'Nothing is written to the provider');
    kubectl('-n dns annotate zone example-com dns.appthrust.io/paused-');
    await row(page, 'ingress/shop/old').getByText('HeldDeletion').waitFor();
    await answers('old.shop.example.com', 'A', ['192.0.2.50']);
    await click(page, 'Approve deletions');
    await page.getByRole('dialog').getByText('old.shop.example.com A').waitFor();
    await confirm(page);
    await answers('old.shop.example.com', 'A', []);
    await row(page, 'ingress/shop/old').waitFor({ state: 'detached' });
  }));

test('the overview has failures first, with the reason and what to do', () =>
  as('admin', '/dns', async page => {
    applyRecord('absent', { zoneRef: { name: 'absent' } });
    applyRecord('foreign');
    await row(page, 'ZoneNotResolved').waitFor();
    await row(page, 'ProviderConflict').getByText('Remove it or adopt it').waitFor();
    assert.match(await page.getByRole('row').nth(1).innerText(), /^foreign/);
    await page.getByRole('group', { name: 'Records' }).getByText('1 Failed').waitFor();
  }));

test("an edit does not overwrite someone else's", () =>
  as('admin', '/dns/recordsets/shop/www/edit', async page => {
    await fill(page, { 'spec.cname.target': 'other.example.com' });
    kubectl('-n shop patch recordset www --type=merge -p {"spec":{"ttl":77}}');
    await click(page, 'Save');
    await sees(page, 'Someone has changed this object');
    const { ttl, cname } = get('-n shop recordset www').spec;
    assert.deepEqual([ttl, cname.target], [77, 'shop.example.com']);
  }));

test('an identity, a class and a Zone with a grant are created, and deleted', () =>
  as('admin', '/dns/identities', async page => {
    await follow(page, 'New RFC2136Identity');
    await click(page, 'Create');
    await beside(page, 'metadata.name', 'Required value');
    const named = { 'metadata.namespace': 'dns', 'metadata.name': 'second' };
    await fill(page, named);
    await beside(page, 'spec.tsig.keyName', 'Required value');
    await fill(page, {
      'spec.server': rig.dns,
      'spec.tsig.keyName': 'zonewarden',
      'spec.tsig.secretRef.name': 'tsig',
      'spec.tsig.secretRef.key': 'secret',
    });
    await click(page, 'Create');
    await sees(page, 'RFC2136Identity second');

    await visit(page, 'Zone classes');
    await follow(page, 'New ZoneClass');
    await page.locator('#preset').selectOption('rfc2136.dns.appthrust.io v1alpha1');
    await fill(page, { ...named, 'spec.identityRef.name': 'second' });
    await click(page, 'Create');
    await sees(page, 'ZoneClass second');

    await visit(page, 'Zones');
    await follow(page, 'New Zone');
    await page.locator('#preset').selectOption('dns/second');
    await click(page, 'Add to allowedRecordSets');
    await click(page, 'Add to matchLabels');
    const grant = 'spec.allowedRecordSets[0]';
    const [labels, pattern] = [
      `${grant}.namespaces.selector.matchLabels`,
      `${grant}.records[0].name.pattern`,
    ];
    await fill(page, {
      ...named,
      'spec.domainName': 'example.org',
      [`${labels} key 1`]: 'team',
      [`${labels}.team`]: 'blog',
      [pattern]: '(',
      [`${grant}.records[0].types[0]`]: 'A',
    });
    await beside(page, pattern, 'Invalid value');
    await fill(page, { [pattern]: 'blog' });
    await click(page, 'Create');
    await row(page, 'team=blog').waitFor();
    kubectl('-n dns wait zone/second --for=condition=Programmed');

    for (const list of ['Zones', 'Zone classes', 'Identities']) {
      await visit(page, list);
      await page.getByRole('heading', { name: list, exact: true }).waitFor();
      await follow(page, 'dns/second');
      await click(page, 'Delete');
      await confirm(page);
      await sees(page, 'It does not exist, or has been deleted');
    }
  }));

test("a new Provider's schema makes the form, and its rules land beside their fields", () =>
  as('admin', '/dns/zoneclasses/new', async page => {
    const properties = {
      shards: { type: 'integer', maximum: 9 },
      plan: { type: 'string', enum: ['free', 'paid'] },
    };
    const zoneClass = {
      schemas: { parameters: { openAPIV3Schema: { type: 'object', properties } } },
      validationRules: [
        {
          rule: "self.spec.?parameters.?plan.orValue('') != 'free'",
          message: 'spec.parameters.plan is sold out',
        },
      ],
    };
    const versions = [{ name: 'v1', served: true, storage: true, zoneClass }];
    apply('Provider', undefined, 'acme.example.org', { display: { name: 'Acme' }, versions });
    await page.locator('#preset').selectOption('acme.example.org v1');
    await click(page, 'Set parameters');
    await fill(page, {
      'metadata.namespace': 'dns',
      'metadata.name': 'acme',
      'spec.identityRef.name': 'acme',
      'spec.parameters.shards': '10',
    });
    await beside(page, 'spec.parameters.shards', 'Invalid value: 10');
    await fill(page, { 'spec.parameters.shards': '9' });
    await field(page, 'spec.parameters.plan').selectOption('free');
    await beside(page, 'spec.parameters.plan', 'is sold out');
    await field(page, 'spec.parameters.plan').selectOption('paid');
    await click(page, 'Create');
    await sees(page, 'ZoneClass acme');
    assert.deepEqual(get('-n dns zoneclass acme').spec.parameters, { plan: 'paid', shards: 9 });
  }));

test('missing CRDs, missing permissions and empty lists each say what to do', async () => {
  await as('bare', '/dns', async page => {
    await sees(page, 'Zonewarden is not installed');
    for (const list of ['Zones', 'Record sets', 'Zone classes', 'Identities']) {
      await visit(page, list);
      await page.getByRole('heading', { name: list, exact: true }).waitFor();
      await sees(page, 'Zonewarden is not installed');
    }
  });
  await as('nobody', '/dns', page => sees(page, 'Ask the platform team for access'));
  await as('tenant', ZONE, page => sees(page, 'You may not see this'));
  await as('admin', '/dns/zones?namespace=default', page => sees(page, 'No Zones here'));
});
