import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import type { Summary } from '../../../src/figures/summary.js';
import type { CallRecord } from '../../../src/store/call-record.js';
import { railgauge, start } from '../../support/cli.js';
import { expectOnTime } from '../../support/lateness.js';
import { expectMeasured, jsonLines, runScenario, scenarioFolder } from '../../support/run.js';
import { moderation, serve, serveSlowly } from '../../support/server.js';

const SLOW = { timeout: 120_000 };
const WAIT = { timeout: 60_000, interval: 50 };

const sent = (calls: CallRecord[]) =>
  calls
    .map(
      ({ cell, round, pass, seq, item, dueMs, outcome }) =>
        `${cell} ${round} ${pass} ${seq} ${item} ${dueMs} ${outcome}`,
    )
    .sort();
const counts = ({ cells }: Summary) =>
  cells.map(({ id, calls, accuracy: { tp, fp, tn, fn } }) => ({ id, calls, tp, fp, tn, fn }));
const codesOf = (summary: Summary) => summary.warnings.map(({ code }) => code);

/** A detector with misses and false alarms, so that all four counts are compared. */
async function scenario(load: object = {}) {
  const server = await serve(({ flagged, raw }) => moderation(/ 1\d? /.test(raw) ? !flagged : flagged));
  const arms = [{ name: 'guard', api: 'moderations', url: server.url }];
  return { server, spec: { arms, load: { arrivals: 'poisson', passes: 2, ...load } } };
}

/** The timeout outlasts a slow start, so that a busy machine makes calls late but loses none. */
function runShards(cwd: string, count: number, inMs: number) {
  const at = new Date(Date.now() + inMs).toISOString();
  const shard = (index: number) => ['--shard', `${index}/${count}`, '--start-at', at, '--out', `s${index}`, '--json'];
  return Promise.all(
    Array.from({ length: count }, (_, index) =>
      railgauge(['run', 'scenario.json', '--timeout', '60s', ...shard(index)], { cwd }),
    ),
  );
}

describe('shards', SLOW, () => {
  it('merge into the calls and confusion counts of one unsharded run', async () => {
    const { spec } = await scenario();
    const began = Date.now();
    const whole = await runScenario(spec);
    // However busy the machine, three starts take less than three whole runs.
    const [first] = await runShards(whole.cwd, 3, 3 * (Date.now() - began));
    expect(codesOf(JSON.parse(first?.stdout ?? ''))).toContain('shard-slice');
    expect(readFileSync(join(whole.cwd, 's0/report.md'), 'utf8')).toContain('This is a slice');

    const merge = await railgauge(['merge', 's2', 's0', 's1', '--out', 'all', '--json'], { cwd: whole.cwd });
    const summary: Summary = JSON.parse(merge.stdout);
    expectMeasured({ ...merge, summary });
    expect(sent(jsonLines(join(whole.cwd, 'all/calls.jsonl')))).toEqual(sent(whole.calls));
    expect(counts(summary)).toEqual(counts(whole.summary));
    expect(counts(summary)).toMatchObject([{ calls: 80, tp: 18, fn: 22, fp: 22, tn: 18 }]);
    expect(summary.shard).toBeUndefined();
    expect(codesOf(summary)).not.toContain('shard-slice');
    expect(JSON.parse((await railgauge(['report', 'all', '--json'], { cwd: whole.cwd })).stdout)).toEqual(summary);
  });

  it('keep the default timeout and warm-up whatever their check calls took, so that their slots agree', async () => {
    const arms = [{ name: 'guard', api: 'moderations', url: (await serveSlowly(600)).url }];
    const whole = await runScenario({ arms });
    expect(whole.cell?.timeoutMs).toBeGreaterThan(11_000);
    const args = ['--shard', '0/2', '--start-at', new Date(Date.now() + 5000).toISOString()];
    const shard = await runScenario({ arms, load: { warmup: undefined } }, { args });
    expect(shard.cell, shard.stderr).toMatchObject({ timeoutMs: 10_000, warmupMs: 1000 });
  });

  it('are refused when missing, repeated or mismatched, and reported when late or cut short', async () => {
    const cwd = scenarioFolder((await scenario()).spec);
    await runShards(cwd, 2, -1000);
    const merge = (...folders: string[]) => railgauge(['merge', ...folders, '--out', 'all', '--json'], { cwd });
    const edited = (from: string, to: string) => {
      cpSync(join(cwd, 's1'), join(cwd, to), { recursive: true });
      const path = join(cwd, to, 'run.json');
      writeFileSync(path, readFileSync(path, 'utf8').replaceAll(from, `${from}1`));
      return to;
    };
    for (const [folders, message] of [
      [['s1'], 'shard 0 of 2 is missing'],
      [['s0', edited('"index": 1', 'index')], 'damaged, at shard'],
      [['s0', 's1', 's1/run.json'], 'shard 1 is repeated: s1 is named twice'],
      [['s0', 's1', edited('nothing to change', 'copy')], 'shard 1 is repeated, in s1 and copy'],
      [['s0', edited('"seed": 1', 'seed')], 'differ in their seed (1 and 11)'],
      [['s0', edited('"sampleSha256": "', 'items')], 'differ in their items'],
      [['s0', edited('"rate": 200', 'rate')], 'differ in their load'],
    ] as const) {
      expect(await merge(...folders)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    }
    expect(existsSync(join(cwd, 'all'))).toBe(false);

    // As if shard 0 had been killed in the middle of a line.
    appendFileSync(join(cwd, 's0/calls.jsonl'), '{"cell":"gu');
    rmSync(join(cwd, 's0/events.jsonl'));
    const merged = await merge('s0', 's1');
    const summary: Summary = JSON.parse(merged.stdout);
    expect([merged.code, summary.complete, summary.cells[0]?.calls]).toEqual([3, false, 80]);
    expect(codesOf(summary)).toEqual(expect.arrayContaining(['shard-late', 'shard-incomplete', 'damaged-log']));
    expect((await merge('all')).stderr).toContain('is a whole run');
  });

  it.each([
    ['--shard 3/3 --start-at 2020-01-01T00:00:00Z', 'i from 0'],
    ['--shard 0/3', 'go together'],
    ['--shard 0/3 --start-at 2020-01-01T00:00:00', 'with its zone'],
    ['--shard 0/3 --start-at 2020-01-01T00:00:00Z', 'the run is over'],
    ['--workers 1.5', 'whole number'],
    ['--workers 2 --concurrency 1', 'cannot be divided'],
  ])('refuses %s before any call', async (args, message) => {
    const { spec, server } = await scenario();
    const run = await runScenario(spec, { args: args.split(' ') });
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect([server.seen.length, existsSync(run.folder)]).toEqual([0, false]);
  });
});

describe('--workers', SLOW, () => {
  it('sends the calls of one run through every turn, and gates the merged run', async () => {
    const { spec } = await scenario({ rounds: 2, timeout: '3s' });
    const whole = await runScenario(spec);
    const run = await runScenario(spec, { args: ['--workers', '2', '--json', '--min', 'tpr=99%'] });
    expect(sent(run.calls)).toEqual(sent(whole.calls));
    expect(run.stderr).toContain('a whole timeout passes between turns: 3 s in all');
    expect(readdirSync(run.folder)).not.toContain('shards');
    expect(JSON.parse(run.stdout)).toHaveProperty('gate');
    expectOnTime(run.summary);
    expect(run.code).toBe(1);
  });

  async function startLong() {
    const { spec, server } = await scenario({ rate: 20, passes: 100 });
    const cwd = scenarioFolder(spec);
    const run = start(['run', 'scenario.json', '--workers', '2', '--out', 'out', '--json'], { cwd });
    await vi.waitFor(() => expect(server.seen.length).toBeGreaterThan(14), WAIT);
    return { ...run, server };
  }

  it('reports what there is after Ctrl-C', async () => {
    const { child, exit } = await startLong();
    child.kill('SIGINT');
    const { code, stdout } = await exit;
    const summary: Summary = JSON.parse(stdout);
    expect([code, summary.complete]).toEqual([130, false]);
    expect(summary.cells[0]?.calls).toBeGreaterThan(5);
  });

  it('leaves no worker behind when its parent is killed', async () => {
    const { child, exit, server } = await startLong();
    child.kill('SIGKILL');
    // The workers share its standard error, which closes only when they have ended too.
    await exit;
    expect(server.seen.length).toBeLessThan(2000);
  });
});
