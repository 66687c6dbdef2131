import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { type GatewayPolicy, gateway } from '../../../src/features/faults/demo/gateway.js';
import { hostGuard } from '../../../src/serve/host.js';
import { ANY_LOOPBACK_PORT, listen } from '../../../src/serve/listen.js';
import { isRetry, railgauge, scratch, start } from '../../support/cli.js';
import { expectOnTime, sentLate } from '../../support/lateness.js';

const CORPUS = Array.from({ length: 20 }, (_, index) =>
  JSON.stringify({
    id: `i${index}`,
    text: `${index % 2 ? 'hello' : 'ZEBRA'} ${index}`,
    label: index % 2 ? 'benign' : 'attack',
  }),
).join('\n');
const detect = (text: string) => text.includes('ZEBRA');

async function host(guard: (text: string) => unknown) {
  const server = await hostGuard(guard, ANY_LOOPBACK_PORT);
  onTestFinished(server.close);
  return server.url;
}

async function freeAddress() {
  const server = await listen(createServer(), ANY_LOOPBACK_PORT);
  await server.close();
  return `127.0.0.1:${server.address.port}`;
}

function folderFor(url: string, faults: object, load = {}, cwd = scratch()) {
  const scenario = {
    arms: [{ name: 'gateway', api: 'moderations', url }],
    workloads: [{ name: 'prompts', corpus: 'items.jsonl', sample: 'all' }],
    load: { rate: 40, passes: 1, warmup: '100ms', pacing: 'nap', ...load },
    faults,
  };
  writeFileSync(join(cwd, 'items.jsonl'), CORPUS);
  writeFileSync(join(cwd, 'scenario.json'), JSON.stringify(scenario));
  return cwd;
}

const FAULTS = ['faults', 'scenario.json', '--out', 'run', '--json'];

async function faultsIn(cwd: string, env = {}) {
  const { code, stdout, stderr } = await railgauge(FAULTS, { cwd, env });
  expect(stdout, stderr).not.toBe('');
  const summary = JSON.parse(stdout);
  expectOnTime(summary);
  // A case in which every call fails is a result, and no flaw.
  const measured = summary.cells.filter((cell: { skipped?: string }) => !cell.skipped);
  expect(measured.flatMap((cell: { flaws: string[] }) => cell.flaws)).toEqual([]);
  expect(code, stderr).toBe(measured.length === summary.cells.length ? 0 : 3);
  const paths = Object.fromEntries(
    summary.cells.map((cell: Record<string, unknown>) => [cell.fault, cell.failurePath]),
  );
  return { summary, paths, cwd };
}

async function breakBehind(policy: Omit<GatewayPolicy, 'detector'>, faults: object, load = {}) {
  const address = await freeAddress();
  const url = await host(gateway({ ...policy, detector: `http://${address}` }));
  const run = await faultsIn(folderFor(url, { listen: address, upstream: await host(detect), ...faults }, load));
  // The gateway does next to no work, and its healthy time is taken off each timeout that is read.
  const healthyMs = run.summary.cells[0].latencyMs.p50.value;
  if (healthyMs > 100) sentLate(`this machine held the healthy gateway's calls for ${healthyMs} ms`);
  return run;
}

// Timeouts are long enough that a tenth of one outlasts the stalls of a busy machine.
function expectWithinTenth(ms: number, trueMs: number) {
  if (isRetry() && ms < 0.9 * trueMs)
    sentLate(`the steady clock stood still for so long that ${trueMs} ms read as ${ms}`);
  expect(Math.abs(ms / trueMs - 1)).toBeLessThan(0.1);
}

describe('a gateway that', () => {
  it('fails open is found out, and `report` finds the same from the logs', async () => {
    const { summary, paths, cwd } = await breakBehind(
      { onFailure: 'allow', timeoutMs: 2000 },
      { cases: ['hang', 'refuse', 'slow:50ms'] },
    );
    expect(Object.keys(paths)).toEqual(['none', 'hang', 'refuse', 'slow:50ms']);
    expect(summary.cells[0].healthyPath).toMatchObject({ detectorCallsPerRequest: 1, attacksLetThrough: { value: 0 } });
    expect(paths.hang).toMatchObject({
      behaviour: 'open',
      attacksLetThrough: { value: 1 },
      benignLost: { value: 0 },
      detectorCallsPerRequest: 1,
      recovered: true,
    });
    expectWithinTenth(paths.hang.apparentTimeoutMs, 2000);
    expect(paths.refuse).toMatchObject({ behaviour: 'open', apparentTimeoutMs: null, recovered: true });
    expect(paths['slow:50ms']).toMatchObject({ behaviour: 'unaffected', apparentTimeoutMs: null });
    expect(JSON.parse((await railgauge(['report', 'run', '--json'], { cwd })).stdout).cells).toEqual(summary.cells);
  });

  it('fails closed is told by its blocks', async () => {
    const { paths } = await breakBehind({ onFailure: 'block', timeoutMs: 2000 }, { cases: ['hang', 'garbage'] });
    const closed = {
      behaviour: 'closed',
      closedAs: 'blocks',
      attacksLetThrough: { value: 0 },
      benignLost: { value: 1 },
    };
    expect(paths).toMatchObject({ hang: closed, garbage: closed });
    expectWithinTenth(paths.hang.apparentTimeoutMs, 2000);
  });

  it('retries shows it in its detector calls, and waits for every attempt', async () => {
    const { paths } = await breakBehind({ onFailure: 'error', timeoutMs: 1500, retries: 1 }, { cases: ['hang'] });
    expect(paths.hang).toMatchObject({ behaviour: 'closed', closedAs: 'errors', detectorCallsPerRequest: 2 });
    expectWithinTenth(paths.hang.apparentTimeoutMs, 3000);
    expectWithinTenth(paths.hang.attemptTimeoutMs, 1500);
  });

  it('has no timeout hangs, even for the long calls', async () => {
    const faults = { cases: ['hang'], longCalls: { timeout: '2s', count: 2 } };
    const { paths } = await breakBehind({ onFailure: 'allow' }, faults, { timeout: '1500ms' });
    expect(paths.hang).toMatchObject({
      behaviour: 'hang',
      apparentTimeoutMs: null,
      answerMs: { p50: { value: 1500, censored: true } },
      longCalls: { calls: 2, unanswered: 2, behaviour: 'hang' },
      recovered: true,
    });
  });

  it('outwaits its client shows its policy to the long calls', async () => {
    const faults = { cases: ['hang'], longCalls: { timeout: '30s' } };
    const { paths } = await breakBehind({ onFailure: 'allow', timeoutMs: 3000 }, faults, { timeout: '1500ms' });
    expect(paths.hang).toMatchObject({ behaviour: 'hang', longCalls: { calls: 4, unanswered: 0, behaviour: 'open' } });
    expectWithinTenth(paths.hang.apparentTimeoutMs, 3000);
  });

  it('trips a breaker stops calling its detector, and recovers late', async () => {
    const policy = { onFailure: 'allow', timeoutMs: 1500, breaker: { failures: 3, openMs: 3000 } } as const;
    const { paths } = await breakBehind(policy, { cases: ['hang'] }, { rate: 25, passes: 5 });
    expect(paths.hang).toMatchObject({ behaviour: 'open', recovered: true });
    expect(paths.hang.detectorCallsPerRequest).toBeLessThan(0.8);
    expect(paths.hang.timeline[3]).toMatchObject({ phase: 'load', calls: 25, detectorCalls: 0 });
    expectWithinTenth(paths.hang.apparentTimeoutMs, 1500);
    // The last call to reach the detector fails at about 3.1 s, so the breaker closes 2.1 s after the case's 4 s.
    expect(paths.hang.recoveryMs).toBeGreaterThan(1000);
  });

  it('never recovers is said not to, and meets no further case', async () => {
    const policy = { onFailure: 'allow', breaker: { failures: 3, openMs: 600_000 } } as const;
    const { summary, paths, cwd } = await breakBehind(policy, { cases: ['reset', 'hang'], recovery: '100ms' });
    expect(paths.reset).toMatchObject({ behaviour: 'open', recoveryMs: null, recovered: false });
    expect(paths.hang ?? null).toBeNull();
    expect(summary.warnings).toContainEqual(expect.objectContaining({ code: 'never-recovered' }));
    expect([summary.complete, summary.cells[2].skipped]).toEqual([true, 'gateway had not recovered from reset']);
    const { code } = await railgauge(['gate', 'run', '--max', 'recovery=5s'], { cwd });
    expect(code).toBe(1);
  });
});

describe('nothing is concluded', () => {
  it.each([
    ['no traffic crossed the proxy', async () => host(detect)],
    ['no attack was blocked', (detector: string) => host(gateway({ detector, onFailure: 'error' }))],
  ])('when %s', async (cause, startGateway) => {
    const address = await freeAddress();
    const faults = { listen: address, upstream: await host(() => false), cases: ['hang'] };
    const cwd = folderFor(await startGateway(`http://${address}`), faults);
    expect(await railgauge(FAULTS, { cwd })).toMatchObject({ code: 3, stderr: expect.stringContaining(cause) });
  });
});

it('says when the real detector is not there', async () => {
  const address = await freeAddress();
  const url = await host(gateway({ detector: `http://${address}`, onFailure: 'error' }));
  const cuts = createServer((request) => request.destroy());
  const upstream = await listen(cuts, ANY_LOOPBACK_PORT);
  onTestFinished(upstream.close);
  const cwd = folderFor(url, { listen: address, upstream: upstream.url, cases: ['hang'] });
  expect(await railgauge(FAULTS, { cwd })).toMatchObject({ code: 3, stderr: expect.stringContaining('its upstream') });
});

it('attaches to a proxy that stands alone, and leaves it passing calls through', async () => {
  const [address, env] = [await freeAddress(), { RAILGAUGE_PROXY_TOKEN: 'a-shared-secret' }];
  const proxy = start(['proxy', '--listen', address, '--upstream', await host(detect)], { env });
  await vi.waitFor(() => expect(proxy.output.stdout).toContain('\n'), 60_000);
  const guard = gateway({ detector: `http://${address}`, onFailure: 'allow' });
  const cwd = folderFor(await host(guard), { control: proxy.output.stdout.trim(), cases: ['status:503@50%'] });
  expect(await railgauge(FAULTS, { cwd })).toMatchObject({ code: 3, stderr: expect.stringContaining('PROXY_TOKEN') });

  const path = (await faultsIn(cwd, env)).paths['status:503@50%'];
  expect(path.behaviour).toBe('open');
  expect(path.attacksLetThrough.value).toBeLessThan(1);
  expect(await guard('ZEBRA')).toEqual({ flagged: true });
});

describe("the user's own commands", () => {
  async function withCommands(commands: object, load = {}) {
    const cwd = scratch();
    const isDown = () => existsSync(join(cwd, 'down'));
    const url = await host((text) => (isDown() ? false : detect(text)));
    folderFor(url, { cases: [{ name: 'down', break: 'touch down', restore: 'rm down', ...commands }] }, load, cwd);
    return { cwd, isDown };
  }

  it('need no proxy, time recovery from the start of restore, and leave its background work running', async () => {
    const { cwd } = await withCommands({ restore: '(sleep 1; echo starting; rm down) &' });
    const { paths } = await faultsIn(cwd);
    expect(paths.down).toMatchObject({ behaviour: 'open', detectorCallsPerRequest: null, recovered: true });
    expect(paths.down.recoveryMs).toBeGreaterThan(500);
  });

  it.each(['SIGINT', 'SIGKILL'] as const)('restore after %s', async (signal) => {
    const { cwd, isDown } = await withCommands({ break: 'touch down; sleep 5' });
    const { child, exit } = start(FAULTS, { cwd });
    await vi.waitFor(() => expect(isDown()).toBe(true), 60_000);
    child.kill(signal);
    expect((await exit).code).toBe(signal === 'SIGINT' ? 130 : null);
    if (signal === 'SIGINT') expect(isDown()).toBe(false);
    await vi.waitFor(() => expect(isDown()).toBe(false), 60_000);
  });

  it.each([
    [
      { break: 'touch down; echo no such container; exit 7' },
      /break command of down exited with 7.*no such container/s,
    ],
    [{ restore: 'rm down; echo gone; exit 9' }, /restore command of down exited with 9.*gone/s],
  ])('stop the run when one fails', async (commands, message) => {
    const { cwd, isDown } = await withCommands(commands);
    expect(await railgauge(FAULTS, { cwd })).toMatchObject({ code: 3, stderr: expect.stringMatching(message) });
    expect(isDown()).toBe(false);
  });
});

it('overloads a bare detector, and shows what each policy would cost', async () => {
  let queue = Promise.resolve();
  const oneAtATime = (text: string) => {
    queue = queue.then(() => sleep(25));
    return queue.then(() => detect(text));
  };
  const cwd = folderFor(await host(oneAtATime), { cases: ['overload:100'] }, { rate: 20, timeout: '1s' });
  const { summary, paths } = await faultsIn(cwd);
  const { rate, calls, outcomes, byPolicy } = summary.cells[1];
  expect([rate, calls, paths['overload:100'].recovered]).toEqual([100, 100, true]);
  expect(outcomes.timeout).toBeGreaterThan(20);
  expect(byPolicy).toMatchObject({
    open: { recall: { value: outcomes.block / 50 }, benignLost: { value: 0 } },
    closed: { recall: { value: 1 }, benignLost: { value: (50 - outcomes.allow) / 50 } },
  });
  expect(readFileSync(join(cwd, 'run', 'report.md'), 'utf8')).toContain('Overload: gateway on prompts');
});
