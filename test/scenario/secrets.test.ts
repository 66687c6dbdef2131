// biome-ignore-all lint/suspicious/noTemplateCurlyInString: scenarios read the environment this way
import { expect, test } from 'vitest';
import { inertInLogs } from '../../src/base/printable.js';
import { hideSigned } from '../../src/engine/signer.js';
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

const KEY = 'Zq7/hEad+er&Abc0123456789abcdef==';
const eachSymbol = (spell: (code: number) => string) => (text: string) =>
  text.replace(/\W/g, (symbol) => spell(symbol.charCodeAt(0)));
const NAMES: Record<string, string> = { '/': 'sol', '+': 'plus', '&': 'amp', '=': 'equals' };
const SPELLINGS: Record<string, (text: string) => string> = {
  plain: (text) => text,
  'HTML in hex': eachSymbol((code) => `&#x${code.toString(16).toUpperCase()};`),
  'HTML in decimal': eachSymbol((code) => `&#0${code};`),
  'HTML by name': (text) => text.replace(/[/+&=]/g, (symbol) => `&${NAMES[symbol]};`),
  URL: encodeURIComponent,
  'URL in lower case': eachSymbol((code) => `%${code.toString(16)}`),
  'JSON by code': eachSymbol((code) => `\\u00${code.toString(16)}`),
  'JSON with slashes': (text) => JSON.stringify(text).slice(1, -1).replaceAll('/', '\\/'),
  form: (text) => text.replaceAll('+', ' '),
};

test.each(Object.keys(SPELLINGS))('a key is masked as %s within any other spelling, whole or cut', (name) => {
  const { secrets } = load({ headers: { authorization: `Bearer ${KEY}` } });
  for (const outer of Object.values(SPELLINGS)) {
    for (const piece of [KEY, KEY.slice(0, 24), KEY.slice(0, 8), KEY.slice(5, 13), KEY.slice(-10)]) {
      const echo = `got &lt;${outer(SPELLINGS[name](piece))}&gt;...`;
      expect(secrets.redact(echo)).toBe('got &lt;***&gt;...');
      expect(hideSigned(echo, [`Bearer ${KEY}`])).toBe('got &lt;***&gt;...');
    }
  }
});

test('a secret that itself looks escaped, or is not ASCII, is found', () => {
  const { secrets } = load({ body: { password: 'p%41/é😀' } });
  for (const echo of ['p%41&#x2F;&#233;&#x1F600;', 'p%2541%2F%C3%A9%F0%9F%98%80', 'p%41/\\u00e9\\ud83d\\ude00'])
    expect(secrets.redact(`[${echo}]`)).toBe('[***]');
});

test('a word that a secret happens to hold stays, and a longer piece of it does not', () => {
  const { secrets } = load({
    headers: { authorization: 'Bearer the-internal-password', 'x-rail': 'prompt_injection_a' },
  });
  const message = 'Bearer token refused: internal error in prompt_injection';
  expect(secrets.redact(message)).toBe(message);
  expect(secrets.redact('got the-internal...')).toBe('got ***...');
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
