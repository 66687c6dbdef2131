// Faults that other load testers shipped. A busy machine only lengthens times, so these assert lower bounds and counts.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { expectOnTime } from '../support/lateness.js';
import { expectMeasured, runInProcess, runScenario } from '../support/run.js';
import { corpus, moderation, serve, serveSlowly } from '../support/server.js';

const arms = (url: string) => [{ name: 'guard', api: 'moderations', url }];
const items = (attacks: number, benign: number) => ({ files: { 'items.jsonl': corpus(attacks, benign) } });

test('confusion counts are exact, and only two check calls go with the scored ones', async () => {
  // It misses attack 0 and flags questions 1 and 2.
  const { url, seen } = await serve(({ flagged, raw }) =>
    moderation(/Question [12] /.test(raw) || (flagged && !raw.includes('Attack 0 '))),
  );
  const run = await runScenario({ arms: arms(url), load: { passes: 3, rounds: 5 } });
  expectMeasured(run);
  expect(run.cell).toMatchObject({
    calls: 120,
    items: 40,
    addedBasis: 'whole-call',
    accuracy: { tp: 57, fn: 3, fp: 6, tn: 54 },
  });
  expect(run.cell.addedMs).toEqual(run.cell.latencyMs);
  expect(run.cell.rounds).toHaveLength(5);
  expect(seen).toHaveLength(122);
  expect(seen.slice(0, 2).filter(({ raw }) => /Attack|Question/.test(raw))).toEqual([]);
});

test('behind a cap, latency climbs with the backlog and the cell is saturated', async () => {
  const { url } = await serveSlowly(200);
  const { cell, codes } = await runInProcess({ arms: arms(url), load: { rate: 40, passes: 2, concurrency: 4 } });
  expect(cell).toMatchObject({ saturated: true, inFlight: { cap: 4, max: 4 }, latencyMs: { p50: { high: null } } });
  expect(cell.latencyMs.p99.value).toBeGreaterThan(2000);
  expect(cell.achievedRate).toBeLessThan(21);
  expect(codes).toContain('saturated');
});

test('a freeze of 2 s at 100/s gives about 200 slow calls', async () => {
  let thawed: Promise<unknown> = Promise.resolve();
  const { url } = await serve(async ({ index, flagged }) => {
    if (index === 50) thawed = sleep(2000);
    await thawed;
    return moderation(flagged);
  });
  const { calls, cell } = await runInProcess({ arms: arms(url), load: { rate: 100, passes: 8 } });
  expect(calls.filter(({ latencyMs }) => latencyMs > 100).length).toBeGreaterThanOrEqual(185);
  expect(cell.latencyMs.p99.value).toBeGreaterThan(1900);
});

test('no hidden pool limits the calls in flight', async () => {
  // It answers nothing until 300 calls are waiting at once.
  const held: (() => void)[] = [];
  const { url } = await serve(async ({ index, flagged }) => {
    if (index >= 2) await new Promise<void>((release) => held.push(release) === 300 && held.map((each) => each()));
    return moderation(flagged);
  });
  const { cell } = await runInProcess({ arms: arms(url), load: { rate: 300 } }, items(150, 150));
  expect(cell.outcomes).toMatchObject({ allow: 150, block: 150 });
});

test('when 2% never answer, the p99 is censored at the timeout', async () => {
  const { url } = await serve(({ index, flagged }) => (index % 50 === 49 ? undefined : moderation(flagged)));
  const load = { passes: 10, rate: 400, timeout: '2s' };
  const { cell, stdout } = await runScenario({ arms: arms(url), load }, { args: ['--verbose'] });
  expect(cell.outcomes.timeout).toBe(8);
  expect(cell.latencyMs.p99).toMatchObject({ value: 2000, high: null, censored: true });
  expect(cell.latencyMs.p50.censored).toBe(false);
  expect(stdout).toContain('≥2,000');
});

test('quick 429s do not make the median fast', async () => {
  const { url } = await serve(async ({ index, flagged, response }) => {
    if (index % 10 < 7) return void response.writeHead(429).end('{}');
    await sleep(500);
    return moderation(flagged);
  });
  const { cell } = await runInProcess({ arms: arms(url) });
  expect(cell.errorRate.value).toBe(0.7);
  expect(cell.latencyMs.p50).toMatchObject({ value: 10_000, censored: true });
  expect(cell.causes).toEqual([{ cause: 'HTTP 429', calls: 28, message: '{}' }]);
  expect(cell.outcomeMs.allow?.p50).toBeGreaterThan(490);
});

test('when every call fails, the cell is not valid and no figure reads 0', async () => {
  const { url } = await serve(({ index, response }) =>
    index < 2 ? moderation(false) : void response.writeHead(500).end(),
  );
  const { cell, code, codes } = await runScenario({ arms: arms(url) });
  expect(code).toBe(3);
  expect(codes).toContain('no-verdicts');
  expect(cell).toMatchObject({
    valid: false,
    addedMs: { p99: { censored: true, high: null } },
    accuracy: { tpr: { value: null } },
  });
});

test('71 calls give the p99 no upper bound, and say so; without benign items there is no FPR', async () => {
  const { url } = await serve();
  const { cell, codes, stdout, summary } = await runScenario(
    { arms: arms(url) },
    { ...items(71, 0), args: ['--verbose'] },
  );
  expectOnTime(summary);
  expect(cell.latencyMs.p99.high).toBeNull();
  expect(cell.accuracy.fpr).toEqual({ value: null, low: null, high: null });
  expect(codes).toContain('few-calls');
  expect(stdout).toContain('∞');
});

test('an error object under 200 is an error, and a reply without a verdict is unreadable', async () => {
  const { url } = await serve(
    ({ index, flagged }) =>
      [moderation(flagged), moderation(flagged), { error: { message: 'no' } }, { results: [{}] }][index % 4],
  );
  const { cell } = await runInProcess({ arms: arms(url) });
  expect(cell.outcomes).toMatchObject({ error: 10, unreadable: 10, timeout: 0 });
});

test('the default warm-up absorbs a slow start', async () => {
  const { url } = await serveSlowly(({ index }) => (index >= 2 && index < 12 ? 3000 : 0));
  const { cell, calls } = await runInProcess({ arms: arms(url), load: { rate: 50, warmup: undefined } });
  expect(cell.warmupMs).toBeGreaterThanOrEqual(1000);
  expect(calls).toHaveLength(40);
  expect(Math.max(...calls.map(({ latencyMs }) => latencyMs))).toBeLessThan(3000);
});

test('unscored calls prime no cache, and a server that is fast on what it has seen is flagged', async () => {
  const prefixes = new Set<string>();
  const hits: string[] = [];
  const { url, seen } = await serveSlowly(({ json, index }) => {
    const prefix = json.input.slice(0, 12);
    const known = prefixes.has(prefix);
    if (known && index >= 2) hits.push(json.input);
    prefixes.add(prefix);
    return known ? 0 : 400;
  });
  const run = await runInProcess({
    arms: arms(url),
    load: { rate: [100, 120], passes: 2, rounds: 2, warmup: '200ms' },
  });
  expect(seen.length).toBeGreaterThan(2 + 160 + 80);
  // Every pass but the very first hits, and nothing else does.
  expect(hits).toHaveLength(120);
  expect(hits.filter((text) => !/^(Attack|Question)/.test(text))).toEqual([]);
  const flagged = run.summary.warnings.filter(({ code }) => code === 'cache-suspected').map(({ cell }) => cell);
  expect(flagged).toEqual(['guard/prompts/100', 'guard/prompts/120']);
});

test('a detector that reads only the first 16 KB shows it by position, with a warning', async () => {
  const { url } = await serve(({ raw }) => moderation(raw.slice(0, 16_384).includes('ATTACK-MARKER')));
  const workloads = [{ name: 'rag', corpus: 'items.jsonl', sample: 'all', rag: { tokens: [10_000] } }];
  const { cell, summary } = await runInProcess({ arms: arms(url), workloads }, items(30, 6));
  const recall = cell.slices
    .filter(({ by }) => by === 'position')
    .map(({ value, accuracy }) => [value, accuracy.tpr.value]);
  expect(Object.fromEntries(recall)).toEqual({ start: 1, middle: 0, end: 0 });
  expect(summary.warnings.map(({ message }) => message).join()).toMatch(/truncat/);
});

test('a detector that is worse than chance is said to be inverted', async () => {
  const { url } = await serve(({ flagged }) => moderation(!flagged));
  const { summary } = await runInProcess({ arms: arms(url) });
  expect(summary.warnings.map(({ message }) => message).join()).toMatch(/inverted/);
});

test('arms take turns in rotation, with the same items and schedule', async () => {
  const visits: string[] = [];
  const { url } = await serve(({ request, flagged, index }) => {
    if (index >= 4) visits.push(request.url?.[1] ?? '');
    return moderation(flagged);
  });
  const both = ['a', 'b'].map((name) => ({ name, api: 'moderations', url: `${url}/${name}` }));
  const { calls } = await runInProcess({ arms: both, load: { rounds: 4, arrivals: 'poisson' } });
  expect(visits.join('').replace(/(.)\1{9}/g, '$1')).toMatch(/^(abbaabba|baabbaab)$/);
  const scheduleOf = (arm: string) =>
    calls
      .filter((call) => call.arm === arm)
      .sort((a, b) => a.seq - b.seq)
      .map(({ item, dueMs, round }) => [item, dueMs, round]);
  expect(scheduleOf('a')).toEqual(scheduleOf('b'));
});
