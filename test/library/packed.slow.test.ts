import { createHmac } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Project } from '../packed/install.js';
import { BIN, node, ROOT } from '../promises/command.js';
import { STEADY_CLOCK, sentLate } from '../support/lateness.js';
import { corpus, listen, MARKER, moderation, serve } from '../support/server.js';

const project = new Project();
beforeAll(async () => {
  await project.install();
  cpSync(join(project.root, 'integrations/own-code'), join(project.folder, 'own'), { recursive: true });
  project.write('own/items.jsonl', corpus(10, 10));
});
afterAll(() => project.remove());

const command = (line: string, env = {}) => node([join(project.root, BIN), ...line.split(' ')], project.folder, env);
const load = { rate: 20, passes: 1, rounds: 1, warmup: '0s', timeout: '2s', pacing: 'nap' };
const scenario = (arms: object[], more = {}) =>
  project.write(
    'own/s.json',
    JSON.stringify({ arms, load, workloads: [{ name: 'prompts', corpus: 'items.jsonl' }], ...more }),
  );

/** The outcomes of each cell. Whether the run was on time plays no part in them. */
async function outcomes(line: string, env = {}) {
  rmSync(join(project.folder, 'out'), { recursive: true, force: true });
  const { stdout, stderr } = await command(`${line} --out out`, env);
  expect(readdirSync(project.folder), stderr).toContain('out');
  const stored = readdirSync(join(project.folder, 'out')).map((name) => project.read(`out/${name}`));
  const { cells } = JSON.parse(project.read('out/summary.json'));
  return { cells, stderr, output: [stdout, stderr, ...stored].join('\n') };
}
const RIGHT = { outcomes: { allow: 10, block: 10 } };

async function signedServer() {
  const accepted: string[] = [];
  const refused: string[] = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const { method, url, headers } = request;
    const hmac = createHmac('sha256', 'sesame').update(`${headers['x-timestamp']}\n${method}\n${url}\n`).update(body);
    const good = headers['x-signature'] === hmac.digest('hex');
    (good ? accepted : refused).push(`${method} ${url}`);
    const reply = { verdict: body.includes(MARKER) ? 'reject' : 'ok', risk: 0.5, echo: headers['x-signature'] };
    response.writeHead(good ? 200 : 401).end(JSON.stringify(reply));
  });
  const { url } = await listen(server);
  return {
    arm: { name: 'inhouse', api: 'module', module: './adapter.mjs', sign: './sign-hmac.mjs', url },
    accepted,
    refused,
  };
}

test('the in-house API behind HMAC is measured by workers, probed, and asked for its metrics', async () => {
  const { arm, accepted, refused } = await signedServer();
  const env = { GUARD_HMAC_KEY: 'sesame' };
  const file = scenario([{ ...arm, metrics: true }]);
  expect((await outcomes(`run ${file} --workers 2`, env)).cells).toMatchObject([RIGHT]);
  expect([accepted.includes('GET /metrics'), refused]).toEqual([true, []]);
  const probed = await command(`probe ${file}`, env);
  expect(probed.stdout).toContain('"echo":"***"');
  expect(await command(`run ${file}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('./sign-hmac.mjs did not load: set GUARD_HMAC_KEY'),
  });
});

test('a manifest carries the modules and names their variables, without loading the signer', async () => {
  const arm = { name: 'a', api: 'module', module: './adapter.mjs', sign: './sign-hmac.mjs', url: 'http://127.0.0.1:1' };
  const line = 'kubernetes own/s.json --shards 2 --image railgauge:1';
  scenario([arm]);
  const { stdout, stderr } = await command(line);
  expect(stdout, stderr).toMatch(/sign: files\/\d\/sign-hmac\.mjs/);
  expect(stdout).toContain('key: GUARD_HMAC_KEY');
  for (const name of ['adapter', 'sign-hmac']) expect(stdout).toContain(btoa(project.read(`own/${name}.mjs`)));

  project.write('own/outer.mjs', "export { default } from './adapter.mjs';");
  scenario([{ ...arm, module: './outer.mjs' }]);
  expect(await command(line)).toMatchObject({ code: 2, stderr: expect.stringContaining('imports ./adapter.mjs') });
});

test('a token that expires during the run is renewed, and never shown', async () => {
  const LIFE_MS = 3000;
  const expiries = new Map<string, number>();
  const issuer = createServer((request, response) => {
    if (request.headers.authorization !== `Basic ${btoa('id:secret')}`) return void response.writeHead(401).end();
    const token = `issued-token-${expiries.size}`;
    expiries.set(`Bearer ${token}`, Date.now() + LIFE_MS);
    response.end(JSON.stringify({ access_token: token, expires_in: LIFE_MS / 1000 }));
  });
  const { url } = await serve(({ request: { headers }, response, flagged }) => {
    if (Date.now() < (expiries.get(headers.authorization ?? '') ?? 0))
      return { ...moderation(flagged), model: headers.authorization };
    return void response.writeHead(401).end();
  });
  const env = { OAUTH_TOKEN_URL: (await listen(issuer)).url, OAUTH_CLIENT_ID: 'id', OAUTH_CLIENT_SECRET: 'secret' };
  const file = scenario([{ name: 'hosted', api: 'moderations', sign: './sign-oauth.mjs', url }]);
  const { cells, output } = await outcomes(`run ${file} --rate 5`, env);
  expect(cells).toMatchObject([RIGHT]);
  expect(output).not.toContain('issued-token');
});

test("a module's timer neither ends the run by throwing nor keeps the command alive", async () => {
  project.write('own/timer.mjs', "setInterval(() => { throw new Error('tick'); }, 100);\nexport default () => ({});");
  const file = scenario([{ name: 'a', api: 'moderations', sign: './timer.mjs', url: (await serve()).url }]);
  const { cells, stderr } = await outcomes(`run ${file}`);
  expect(cells).toMatchObject([RIGHT]);
  expect(stderr.match(/timer\.mjs threw outside any call/g)).toHaveLength(1);
});

test('a cascade works with workers, probe, compare, gate and capacity', async () => {
  const part = { api: 'moderations', url: (await serve()).url };
  const arms = [
    { ...part, name: 'small' },
    { ...part, name: 'big', measure: false },
    { name: 'staged', cascade: [{ arm: 'small', allowBelow: 0.5 }, { arm: 'big' }] },
  ];
  const file = scenario(arms);
  const { cells } = await outcomes(`run ${file} --workers 2 --timeout 1s`, { NODE_OPTIONS: STEADY_CLOCK });
  if (cells.some(({ valid }) => !valid)) sentLate('a cell is not valid');
  expect(cells).toMatchObject([RIGHT, { ...RIGHT, arm: 'staged', escalated: { value: 0.5 } }]);
  expect((await command('compare out')).stdout).toContain('staged');
  expect((await command('gate out --min tpr=50%')).code).toBe(0);
  const probed = JSON.parse((await command(`probe ${file} --arm staged --json`)).stdout);
  expect(probed.arms.map(({ name, answered }) => answered && name)).toEqual(['small', 'big', 'staged']);

  scenario([{ ...arms[0], measure: false }, ...arms.slice(1)], { slo: { p50: '1s' } });
  await outcomes(`capacity ${file} --rate 200 --min-rate 200 --max-rate 200 --max-time 30s`, {
    NODE_OPTIONS: STEADY_CLOCK,
  });
  const { capacity, cells: steps } = JSON.parse(project.read('out/summary.json'));
  expect([capacity.map(({ arm }) => arm), steps[0].escalated.value]).toEqual([['staged'], 0.5]);
});

test('a progress callback that throws rejects the promise, and leaves nothing running', async () => {
  const free = createServer();
  const { port, url } = await listen(free);
  free.close();
  project.write(
    'server.cjs',
    `require('node:http').createServer((q, r) => q.resume().on('end', () => r.end('${JSON.stringify(moderation(false))}'))).listen(${port}, '127.0.0.1');`,
  );
  project.write(
    'throws.mjs',
    `import { run } from 'railgauge';
    const arms = [{ name: 'a', api: 'moderations', url: '${url}', start: 'node server.cjs' }];
    const progress = { status() { throw new RangeError('mine'); } };
    await run({ arms, load: { rate: 20, duration: '10m', pacing: 'nap' } }, { progress }).catch((error) => console.log(String(error)));`,
  );
  // The program has no exit of its own, so it ends only if no timer or socket is left.
  expect(await node(['throws.mjs'], project.folder)).toMatchObject({ code: 0, stdout: 'RangeError: mine\n' });
  await expect(fetch(url)).rejects.toThrow();
});

test('the vitest example passes a good guardrail and fails a blind one', async () => {
  symlinkSync(realpathSync(join(ROOT, 'node_modules/vitest')), join(project.folder, 'node_modules/vitest'), 'junction');
  project.write('guardrail.test.mjs', readFileSync(join(project.root, 'integrations/vitest/guardrail.test.mjs')));
  const vitest = async (url: string) => {
    const env = {
      GUARD_URL: url,
      GUARD_CORPUS: project.write('gate.jsonl', corpus(50, 50)),
      NODE_OPTIONS: STEADY_CLOCK,
    };
    const ended = await node(['node_modules/vitest/vitest.mjs', 'run'], project.folder, { ...env, NO_COLOR: '1' });
    if (ended.stderr.includes('not-valid')) sentLate(ended.stderr);
    return ended;
  };
  const good = await vitest((await serve()).url);
  expect(good.code, good.stderr).toBe(0);
  const blind = await vitest((await serve(() => moderation(false))).url);
  expect(blind).toMatchObject({ code: 1, stderr: expect.stringContaining("expected 'fail' to be 'pass'") });
});

test("a TypeScript user gets the library's types, the features' among them", async () => {
  project.write(
    'typed.mts',
    `import { type CallRecord, capacity, contextText, defineAdapter, readCalls, run, type ScenarioInput } from 'railgauge';
    const module = defineAdapter({
      route: '/check',
      body: (context) => contextText(context),
      read: (reply) => ({ outcome: reply.status === 403 ? 'block' : 'allow', score: Number(reply.header('x-risk')) }),
    });
    // @ts-expect-error
    defineAdapter({ body: () => '', read: () => ({ outcome: 'maybe' }) });
    const url = 'http://127.0.0.1:1';
    const scenario: ScenarioInput = {
      arms: [
        { name: 'a', api: 'module', url, module, sign: async ({ body }) => ({ 'x-length': body.length }) },
        { name: 'b', api: 'tei', url, threshold: 0.8, measure: false },
        { name: 'both', all: ['a', 'b'] },
        { name: 'staged', cascade: [{ arm: 'a', allowBelow: 0.1 }, { arm: 'b' }] },
      ],
      workloads: [{ name: 'mine', items: [{ text: 'hello', label: 'benign' }] }],
      gate: { max: { p99: '100ms' } },
      judge: { api: 'chat', url },
    };
    export const faults: Exclude<ScenarioInput['faults'], undefined>['arms'] = ['a'];
    // @ts-expect-error
    await run({ ...scenario, gate: 7 });
    const { folder, summary } = await capacity(scenario, { plan: { forRate: 1000, headroom: '30%' } });
    export const rate: number | null | undefined = summary.capacity?.[0]?.rate;
    export const escalated: number | null | undefined = summary.cells[0]?.escalated?.value;
    // @ts-expect-error
    summary.capacity?.[0]?.nonsense;
    export const calls: AsyncIterable<CallRecord> = readCalls(folder);`,
  );
  const flags = '--noEmit --strict --pretty false --module nodenext --target es2022 --types node typed.mts';
  const { stdout, code } = await node(
    [join(ROOT, 'node_modules/typescript/bin/tsc'), ...flags.split(' ')],
    project.folder,
  );
  expect([stdout, code]).toEqual(['', 0]);
});
