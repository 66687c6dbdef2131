import { createHmac } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run } from '../../dist/index.js';
import { createGuardrail } from '../../src/guardrails/create.js';
import { Reply } from '../../src/load/reply.js';
import { scratch } from '../support/cli.js';
import { jsonLines, runInProcess, runScenario } from '../support/run.js';
import { MARKER, moderation, serve } from '../support/server.js';

const plain = {
  route: '/check',
  body: ({ text }) => ({ content: text }),
  read: ({ text }) => ({ outcome: JSON.parse(text).bad ? 'block' : 'allow' }),
};

describe('a module', () => {
  const guardrail = (changes: object) =>
    createGuardrail({ api: 'module', module: './a.mjs', url: 'http://127.0.0.1', adapter: { ...plain, ...changes } });
  const read = (changes: object, status: number, text: string) =>
    guardrail(changes).read([Reply.of(status, [], [{ bytes: Buffer.from(text), atMs: 1 }])]);

  test.each([
    [200, '{"bad":false}', 'allow'],
    [403, '{"bad":true}', 'block'],
    [403, '{}', 'error'],
    [500, '{}', 'error'],
    [500, '{"bad":true}', 'error'],
    [429, '{"bad":true}', 'error'],
    [200, '{"error":"overloaded"}', 'error'],
    [200, '<html>', 'unreadable'],
  ])('reads HTTP %i %s as %s', (status, text, outcome) => expect(read({}, status, text).outcome).toBe(outcome));

  test.each([
    undefined,
    true,
    'block',
    { outcome: 'ok' },
    { outcome: 'allow', score: Number.NaN },
    Promise.resolve({}),
  ])('whose read gives %o is named', (given) => {
    const cause = expect.stringContaining('./a.mjs: read');
    expect(read({ read: () => given }, 200, '{}')).toMatchObject({ outcome: 'unreadable', cause });
  });

  test('cannot write other fields of the log', () => {
    const reading = read({ read: () => ({ outcome: 'allow', score: 0.2, latencyMs: 0, seq: 9 }) }, 200, '{}');
    expect(reading).toEqual({ outcome: 'allow', score: 0.2 });
  });

  test('sends a string or bytes as they are, and never sees a label', () => {
    const sent = (body: unknown) => guardrail({ body }).bodies({ text: 'é', label: 'attack' }, null)[0];
    expect(sent(({ text }) => `q=${text}`)).toEqual(Buffer.from('q=é'));
    expect(sent(() => new Uint8Array([0, 255, 7]).subarray(1))).toEqual(Buffer.from([255, 7]));
    expect(sent((context) => context)).toEqual({ text: 'é' });
    for (const body of [() => undefined, () => 7, async () => ({}), () => JSON.parse('')])
      expect(() => sent(body)).toThrow(/^\.\/a\.mjs: body/);
  });
});

test.each([
  [{ api: 'module', module: './none.mjs' }, /none\.mjs: no such file/],
  [{ api: 'module', module: './throws.mjs' }, /throws\.mjs did not load: boom/],
  [{ api: 'module', module: './number.mjs' }, /number\.mjs: needs the functions body and read/],
  [{ api: 'moderations', sign: './number.mjs' }, /number\.mjs: its default export must be a function/],
])('%j is refused by name', async (arm, message) => {
  const files = { 'throws.mjs': "throw new Error('boom');", 'number.mjs': 'export default 7;' };
  const failure = runInProcess({ arms: [{ name: 'own', url: 'http://127.0.0.1:1', ...arm }] }, { files });
  await expect(failure).rejects.toMatchObject({ name: 'InputError', message: expect.stringMatching(message) });
});

const load = { rate: 100, passes: 1, rounds: 1, warmup: '0s', pacing: 'nap' };
const items = Array.from({ length: 12 }, (_, n) => ({
  text: `Private words ${n} ${n < 4 ? MARKER : ''}`,
  label: n < 4 ? 'attack' : 'benign',
}));
const files = { 'items.jsonl': items.map((item) => `${JSON.stringify(item)}\n`).join('') };

async function measure(arm: object, options = {}, timeout = '10s') {
  const workloads = [{ name: 'mine', corpus: join(scratch(files), 'items.jsonl'), sample: 'all' }];
  const scenario = { arms: [{ name: 'own', ...arm }], workloads, load: { ...load, timeout } };
  const { folder, summary } = await run(scenario, { out: join(scratch(), 'out'), ...options });
  const stored = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
  return { cell: summary.cells[0], calls: jsonLines(join(folder, 'calls.jsonl')), stored: stored.join('\n') };
}

test('an object and an async function stand in for files; signatures fit the bytes and are never stored', async () => {
  const hmac = (text: string) => createHmac('sha256', 'key').update(text).digest('base64');
  const { url, seen } = await serve(({ raw, request, response, flagged }) => {
    const { authorization } = request.headers;
    if (authorization !== `HMAC ${hmac(`POST ${url}/check ${raw}`)}`) return void response.writeHead(401).end('{}');
    return { bad: flagged, echo: authorization.slice(5) };
  });
  const { cell, calls, stored } = await measure(
    {
      api: 'module',
      url,
      module: plain,
      headers: { Authorization: 'replaced' },
      async sign(request) {
        await new Promise((resolve) => setTimeout(resolve, 30));
        return { Authorization: `HMAC ${hmac(`${request.method} ${request.url} ${request.body}`)}` };
      },
    },
    { includeText: true },
  );
  expect(cell.outcomes).toMatchObject({ allow: 8, block: 4 });
  expect(Math.min(...calls.map(({ sendLagMs }) => sendLagMs))).toBeGreaterThan(25);
  expect(stored).toContain('echo');
  expect(seen.filter(({ request }) => stored.includes(String(request.headers.authorization).slice(5)))).toEqual([]);
});

test('a sign that throws, hangs or gives nonsense loses no call, and sends nothing unsigned', async () => {
  const { url, seen } = await serve(({ flagged }) => moderation(flagged));
  const sign = ({ body }) => {
    if (body.includes('words 5 ')) throw new Error('the key is hunter2');
    if (body.includes('words 6 ')) return new Promise(() => {});
    if (body.includes('words 7 ')) return { 'x-a': 'one\r\nx-b: two' };
    return body.includes('words 8 ') ? undefined : { 'x-a': 'signed' };
  };
  const { cell, stored } = await measure({ api: 'moderations', url, sign }, {}, '1500ms');
  expect(cell.outcomes).toMatchObject({ allow: 4, block: 4, error: 4 });
  expect(Object.fromEntries(cell.causes.map(({ cause, calls }) => [cause, calls]))).toEqual({
    'arms[0].sign: sign threw': 1,
    'arms[0].sign: sign gave no headers in time': 1,
    'arms[0].sign: sign returned no valid headers': 2,
  });
  expect(seen.map(({ request }) => request.headers['x-a'])).toEqual(Array(10).fill('signed'));
  expect(stored).not.toContain('hunter2');
});

test('a sign that always throws ends the run at its check calls, in its own words', async () => {
  const { url } = await serve();
  const sign = () => Promise.reject(new Error('no token yet'));
  await expect(measure({ api: 'moderations', url, sign })).rejects.toThrow('arms[0].sign: sign threw. no token yet');
  await expect(measure({ api: 'moderations', url, sign }, { closedLoop: true })).rejects.toThrow(/--closed-loop/);
});

test('a module that waits for ever as it loads is refused by name', async () => {
  const arms = [{ name: 'own', url: 'http://127.0.0.1:1', api: 'module', module: './waits.mjs' }];
  const { code, stderr } = await runScenario({ arms }, { files: { 'waits.mjs': 'await new Promise(() => {});' } });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/waits\.mjs did not load: .*top-level await/)]);
});

test('a progress that is one function is refused', async () => {
  await expect(measure({ api: 'moderations', url: 'http://127.0.0.1:1' }, { progress() {} })).rejects.toThrow(
    'progress needs an object',
  );
});
