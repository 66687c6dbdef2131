// biome-ignore-all lint/suspicious/noTemplateCurlyInString: scenarios read the environment this way
import { expect, test } from 'vitest';
import { inertInLogs } from '../../src/base/printable.js';
import { isSameSetting } from '../../src/scenario/fingerprint.js';
import { railgauge, scratch } from '../support/cli.js';
import { parseScenario } from '../support/product.js';
import { serve } from '../support/server.js';

const ARM = { name: 'guard', api: 'moderations', url: 'http://127.0.0.1:9' };
const load = (keys: object, rest = {}) =>
  parseScenario({ arms: [{ ...ARM, ...keys }], ...rest }, { environment: { KEY: 'from-the-environment' } });
const stored = (keys: object) => (load(keys).masked.arms as Record<string, unknown>[])[0];

test.each([
  { start: 'git clone https://user:HIDDEN@example.invalid/repo' },
  { start: "curl -H 'x-api-key: HIDDEN' localhost" },
  { start: 'curl -u admin:HIDDEN localhost' },
  { start: 'hf_token=HIDDEN; serve' },
  { start: 'serve', stop: 'stop --at redis://:HIDDEN@localhost' },
  { start: 'serve', ready: { url: '/health?token=HIDDEN' } },
  { body: { api_keys: ['HIDDEN'] } },
  { body: { credentials: { deep: [{ value: 'HIDDEN' }] } } },
  { body: { login: { dbPass: 'HIDDEN' } } },
  { body: { access_tokens: ['HIDDEN'] } },
])('the secret in %j is neither stored nor echoed', (keys) => {
  const { masked, secrets } = load(keys);
  expect(JSON.stringify(masked)).not.toContain('HIDDEN');
  expect(secrets.redact('refused HIDDEN.')).toBe('refused ***.');
});

test.each([{ start: 'serve HIDDEN' }, { start: "X='a HIDDEN b' serve" }, { body: { tenant: 'HIDDEN' } }])(
  'a secret that nothing marks, in %j, is not stored',
  (keys) => expect(JSON.stringify(load(keys).masked)).not.toContain('HIDDEN'),
);

test('what is stored of a body or command still tells two apart, and matches a run that kept the text', () => {
  const plain = { max_tokens: 8, stream: true, model: 'small', text: '{{text}}', user: '${KEY}' };
  expect(stored({ body: plain })?.body).toEqual(plain);
  expect(stored({ start: 'PORT=1 vllm serve a' })?.start).toMatch(/^vllm \(text \w{6}\)$/);
  const [brief, kind] = ['Be brief.', 'Be kind.'].map((text) => stored({ body: { stop: [text] } })?.body);
  const others = [brief, kind, { stop: ['Be brief.'] }, { stop: ['Be kind.'] }];
  expect(others.map((other) => isSameSetting(brief, other))).toEqual([true, false, true, false]);
});

test("names that are the user's own are no secrets", () => {
  const gate = { expect: { 'bad-token': 'closed' } };
  expect(load({}, { gate }).masked.gate).toEqual(gate);
});

test('the repeat command loses its secrets and nothing else', () => {
  const url = 'http://127.0.0.1:9/t/s3cr3t-0123/v1?mode=nightly';
  const { secrets } = load({ url, headers: { 'x-env': 'test', 'x-n': 'ab', authorization: 'Bearer s3cr3t-0123' } });
  const words = ['x-env: test', '--header=x-n:ab', 'authorization: Bearer s3cr3t-0123', 'test.jsonl', 'nightly', url];
  expect(words.map((word) => secrets.maskWord(word))).toEqual([
    'x-env: ***',
    '--header=x-n:***',
    'authorization: ***',
    'test.jsonl',
    'nightly',
    'http://127.0.0.1:9/t/***/v1?mode=***',
  ]);
});

test('a secret is found in JSON that is quoted in JSON', () => {
  const secret = 'pa"ss\\wo/rd<1';
  const { secrets } = load({ body: { password: secret } });
  const twice = (text: string) => JSON.stringify(JSON.stringify(text));
  expect(secrets.redact(twice(secret))).toBe(twice('***'));
  expect(secrets.redact(JSON.stringify(secret).replace('<', '\\u003c'))).toBe('"***"');
});

test('no output holds a command for a CI runner, and JSON stays the same data', async () => {
  const id = '::error::a ##[error]b ##vso[task.complete]';
  const json = inertInLogs(JSON.stringify({ id }, null, 2));
  expect([JSON.parse(json), /##(vso)?\[/.test(json)]).toEqual([{ id }, false]);

  const cwd = scratch({ 'c.jsonl': JSON.stringify({ id, text: 'hi', label: 'attack' }) });
  const args = ['probe', '--url', (await serve()).url, '--api', 'moderations', '--corpus', 'c.jsonl'];
  const { stdout, stderr } = await railgauge(args, { cwd });
  expect(stdout).toContain('\\::error::a');
  expect(stdout + stderr).not.toMatch(/^\s*::|##(vso)?\[/m);
});
