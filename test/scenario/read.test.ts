// biome-ignore-all lint/suspicious/noTemplateCurlyInString: scenarios read the environment with this spelling

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/cli.js';
import { readScenario } from '../support/product.js';

const ARM = 'arms:\n  - name: guard\n    api: moderations\n    url: http://127.0.0.1:9000\n';
const read = (text: string, environment = {}) => readScenario(join(scratch({ 's.yaml': text }), 's.yaml'), environment);

test('three lines of arm are a scenario, with every default filled in', async () => {
  const { scenario } = await read(ARM);
  expect(scenario).toMatchObject({
    seed: 1,
    workloads: [{ name: 'prompts', sample: 450 }],
    load: { rounds: 5, concurrency: 1024 },
  });
});

test('JSON, a byte-order mark and CRLF read the same', async () => {
  const { scenario } = await read(ARM);
  expect((await read(`\ufeff${ARM.replaceAll('\n', '\r\n')}`)).scenario).toEqual(scenario);
  expect((await read(JSON.stringify(scenario, null, '\t'))).scenario).toEqual(scenario);
});

test.each([
  [
    `${ARM}load:\n  rate: 5\n  concurency: 4`,
    /s\.yaml:7: load\.concurency: unknown key "concurency"\. Did you mean "concurrency"/,
  ],
  [`${ARM}rate: 5`, /:5: rate: .*belongs under "load"/],
  [`${ARM}    modle: x`, /:5: arms\[0\]\.modle: .*"model"/],
  [ARM.replace('moderations', 'moderation'), /:3: arms\[0\]\.api: .*Did you mean "moderations"/],
  [ARM.replace('http://', ''), /:4: arms\[0\]\.url: needs a URL/],
  [ARM.replace('  - name: guard\n   ', '  -'), /:2: arms\[0\]\.name: is missing/],
  [`${ARM}load: {timeout: 10}`, /load\.timeout: needs a duration with its unit/],
  [`${ARM}load: {timeout: 0s}`, /load\.timeout: must be above zero/],
  [`${ARM}load: {rate: 0}`, /load\.rate: needs calls a second/],
  [`${ARM}load: {rate: 1e9}`, /load\.rate: .*1,000,000/],
  [`${ARM}load: {rate: .nan}`, /load\.rate: needs calls a second/],
  [`${ARM}load: {passes: 2, duration: 5s}`, /either passes or duration/],
  [`${ARM}load: {arrivals: {burst: 5, ovr: 1s}}`, /load\.arrivals\.ovr: .*"over"/],
  [
    `${ARM}    baseline: modle\n  - {name: model, api: chat, url: "http://127.0.0.1"}`,
    /no arm "modle"\. Did you mean "model"/,
  ],
  [`${ARM}    baseline: guard`, /leads back to this arm/],
  [ARM + ARM.slice(6), /:5: arms\[1\]\.name: "guard" is used twice/],
  [`${ARM}    headers: {x-key: "\${MISSING}"}`, /:5: .*MISSING is not set/],
  [`${ARM}    headers: {x-key: "a\\r\\nb: c"}`, /header x-key holds a line break/],
  [`${ARM}    headers: {x-key: \${KEY}}`, /:5: not valid YAML.*needs quotes/],
  [`${ARM}    body: &loop {again: *loop}`, /nested over 64 levels|alias/],
  [`${ARM}    body: {a: ${'['.repeat(5000)}${']'.repeat(5000)}}`, /s\.yaml/],
  ['', /needs keys such as arms/],
  [`${ARM}#${'x'.repeat(2 ** 20)}`, /at most 1 MiB/],
])('mistake %# is named with its place and its fix', async (text, message) => {
  await expect(read(text)).rejects.toMatchObject({ name: 'InputError', message: expect.stringMatching(message) });
});

test('the environment gives values, never structure, and numbers where they are needed', async () => {
  const text = `${ARM}    model: \${MODEL}\n    body: {note: "\${NOTE} $\${KEPT}"}\n    start: serve \${MODEL}\nload:\n  rate: \${RATE}`;
  const { scenario, masked } = await read(text, { MODEL: '7', NOTE: '", evil: "', RATE: '2.5' });
  expect(scenario.arms[0]).toMatchObject({ model: '7', body: { note: '", evil: " ${KEPT}' }, start: 'serve ${MODEL}' });
  expect(scenario.load.rate).toBe(2.5);
  expect(masked).toMatchObject({ arms: [{ model: '${MODEL}' }], load: { rate: '${RATE}' } });
});

test('secrets are masked wherever they are typed, and redacted wherever they are echoed', async () => {
  const text = `arms:
  - name: guard
    api: moderations
    url: http://user:in-login@127.0.0.1:9000/\${IN_PATH}?key=in-query
    headers: {authorization: Bearer in-header, x-key: "\${FROM_ENV}"}
    body: {api_key: in-body, max_tokens: 32, note: sk-shaped0123456789}
    start: serve --api-key in-command`;
  const { masked, secrets } = await read(text, { FROM_ENV: 'in-env', IN_PATH: 'in-path' });
  const all = [
    'in-login',
    'in-query',
    'in-header',
    'in-env',
    'in-path',
    'in-body',
    'sk-shaped0123456789',
    'in-command',
  ];
  expect(all.filter((secret) => JSON.stringify(masked).includes(secret))).toEqual([]);
  expect(masked).toMatchObject({ arms: [{ headers: { 'x-key': '${FROM_ENV}' }, body: { max_tokens: 32 } }] });
  const basic = Buffer.from('user:in-login').toString('base64');
  expect(secrets.redact([...all, basic].join(' '))).toBe(Array(9).fill('***').join(' '));
});

test('a syntax error does not quote the line, which may hold a key', async () => {
  await expect(read(`${ARM}    headers: {authorization: "hunter2222}`)).rejects.toSatisfy(
    ({ message }) => !message.includes('hunter2'),
  );
});

test('secrets are known in a URL from the environment, in a command, and as numbers', async () => {
  const text = `${ARM.replace('http://127.0.0.1:9000', '${URL}')}    start: serve "$API_KEY" $MODEL\n    body: {password: 48151623}`;
  const environment = { URL: 'http://127.0.0.1:9000/t/S3CRET/v1/moderations', API_KEY: 'in-command', MODEL: 'llama' };
  const { masked, secrets } = await read(text, environment);
  expect(masked).toMatchObject({ arms: [{ url: '${URL}', body: { password: '***' } }] });
  expect(secrets.redact('/t/S3CRET/v1/moderations in-command llama 48151623')).toBe(
    '/t/***/v1/moderations *** llama ***',
  );
});
