import assert from 'node:assert/strict';
import { test } from 'node:test';
import { childPath, faultsOf, messagesAt } from '../../src/rules/faults.ts';
import { selectorText } from '../../src/rules/objects.ts';
import { blank, formSchema, isFilledIn, typed, withBodyOfType } from '../../src/rules/schema.ts';
import { adviceFor, stateOf, stateOfEntry } from '../../src/rules/state.ts';

test('a refusal is split by field, whoever worded it', () => {
  const fields = message => faultsOf(message).map(fault => fault.field);
  assert.deepEqual(fields('X "a" is invalid:\n* spec.a[0]: bad, spec.b: no\n* spec["a.b"]: no'), [
    'spec.a[0]',
    'spec["a.b"]',
  ]);
  assert.deepEqual(fields('X "a" is invalid: [spec.a: "x", "y", metadata.name: no]'), [
    'spec.a',
    'metadata.name',
  ]);
  assert.deepEqual(fields('X "a" is invalid: spec.ttl: no'), ['spec.ttl']);
  assert.deepEqual(fields('X is invalid:\n* spec: remove spec.ttl.'), ['spec.ttl']);
  assert.deepEqual(faultsOf('Unreachable'), [{ field: '', message: 'Unreachable' }]);
});

test('a fault shows once, at the deepest field that is there', () => {
  const faults = [
    { field: 'spec.a.addresses[1]', message: 'one' },
    { field: 'spec.aaaa', message: 'two' },
  ];
  assert.deepEqual(messagesAt(faults, 'spec.a'), ['spec.a.addresses[1]: one']);
  assert.deepEqual(messagesAt(faults, 'spec.a', ['spec.a.addresses']), []);
  assert.deepEqual(messagesAt(faults, childPath('spec.a.addresses', 1)), ['one']);
});

test('the state is that of the current generation', () => {
  const object = (metadata, ...conditions) => ({
    metadata: { generation: 2, ...metadata },
    status: {
      conditions: conditions.map(text => {
        const [type, status, reason, generation = 2] = text.split(' ');
        return { type, status, reason, observedGeneration: Number(generation) };
      }),
    },
  });
  const accepted = 'Accepted True Accepted';
  for (const [expected, given] of [
    ['Pending NotObserved', object({})],
    ['Ready Programmed', object({}, 'Programmed True Programmed', accepted)],
    ['Pending NotObserved', object({}, accepted, 'Programmed True Programmed 1')],
    ['Pending NotObserved', object({}, 'Accepted False InvalidSpec 1')],
    [
      'Pending ProviderChangePending',
      object({}, accepted, 'Programmed False ProviderChangePending'),
    ],
    [
      'Failed InvalidSpec',
      object({}, 'Programmed Unknown Reconciling', 'Accepted False InvalidSpec'),
    ],
    ['Deleting Deleting', object({ deletionTimestamp: 'now' }, accepted)],
  ]) {
    const { phase, reason } = stateOf(given);
    assert.equal(`${phase} ${reason}`, expected);
  }
  const held = object({ labels: { 'dns.appthrust.io/held': 'true' } }, 'Ready True Programmed');
  assert.equal(stateOfEntry(held).phase, 'Held');
  assert.match(adviceFor('HeldDeletion'), /approve/);
  assert.equal(adviceFor('constructor'), '');
});

test("a form has its type's body, the Provider's fields, and whatever the object has", () => {
  const body = { type: 'object', required: ['v'], properties: { v: { type: 'array', items: {} } } };
  const crd = { properties: { a: body, adoption: {}, options: {}, txt: body, type: {} } };
  const schemas = { options: { openAPIV3Schema: { additionalProperties: false } } };
  const versions = [{ name: 'v1', recordSet: { schemas, supportedTypes: ['A'] } }];
  const providers = [{ metadata: { name: 'p' }, spec: { versions } }];
  const spec = { provider: { name: 'p', version: 'v1' }, type: 'A' };
  const fields = more => formSchema('RecordSet', crd, { ...spec, ...more }, providers).properties;
  assert.deepEqual(Object.keys(fields({})), ['type', 'a', 'adoption']);
  assert.deepEqual(fields({}).type.enum, ['A']);
  assert.deepEqual(Object.keys(fields({ txt: {}, options: {} })), [
    'type',
    'a',
    'txt',
    'options',
    'adoption',
  ]);
  assert.deepEqual(withBodyOfType(crd, { type: 'TXT', a: {} }), { type: 'TXT', txt: { v: [''] } });
  assert.ok(!isFilledIn(body, blank(body)) && isFilledIn(body, { v: [0] }));
});

test('only digits in a numeric field become a number', () => {
  const read = text => typed({ type: 'integer' }, text);
  assert.deepEqual(['', ' 300 ', '5m', '0x10'].map(read), [undefined, 300, '5m', '0x10']);
  assert.equal(typed({ type: 'string' }, ' 300 '), ' 300 ');
});

test('a selector reads as kubectl takes it', () => {
  const matchExpressions = [
    { key: 'env', operator: 'NotIn', values: ['a', 'b'] },
    { key: 'old', operator: 'DoesNotExist' },
  ];
  const text = selectorText({ matchLabels: { team: 'shop' }, matchExpressions });
  assert.equal(text, 'team=shop, env notin (a,b), !old');
});
