import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { railgauge, scratch } from '../../support/cli.js';
import { expectOnTime } from '../../support/lateness.js';
import { runScenario } from '../../support/run.js';
import { serve, serveSlowly } from '../../support/server.js';
import { type Call, measured } from './runs.js';

const summary = (...run: Parameters<typeof measured>) => JSON.stringify(measured(...run).summary);
const arm = (name: string, { url }: { url: string }) => ({ name, api: 'moderations', url });

describe('gate', () => {
  it.each([
    [0, ['--max', 'p99=50ms', '--min', 'tpr=90%']],
    [1, ['--max', 'p99=5ms', '--max', 'fpr=1%']],
    [2, ['--max', 'p99=50ms,workload=rag']],
    [3, ['--against', 'shard.json']],
    [4, ['--max', 'fpr=1%']],
  ])('exits with %d for %j', async (code, flags) => {
    const cwd = scratch({ 'summary.json': summary(20), 'shard.json': summary(20, { shard: { index: 0, count: 2 } }) });
    expect((await railgauge(['gate', '.', ...flags], { cwd })).code).toBe(code);
  });

  it('saves a baseline once, and fails a slower run against it in every format', async () => {
    const cwd = scratch({ 'old.json': summary(20), 'new.json': summary(25) });
    const save = ['gate', 'old.json', '--save-baseline', 'base.json'];
    expect((await railgauge(save, { cwd })).code).toBe(0);
    expect((await railgauge(save, { cwd })).stderr).toContain('base.json exists');
    const { code, stdout } = await railgauge(['gate', 'new.json', '--against', 'base.json', '--json', '--out', 'out'], {
      cwd,
    });
    expect(code).toBe(1);
    expect(JSON.parse(stdout).checks).toMatchObject([{ metric: 'p50', limit: 2, estimate: { value: 5 } }]);
    expect(readdirSync(join(cwd, 'out'))).toEqual(['gate.json', 'gate.md', 'junit.xml']);
  });

  it('fails on lost recall against a saved baseline, and does not pass without an arm of it', async () => {
    const lax = ({ item }: Call) => (item.family === 'direct' ? { outcome: 'allow' as const } : 1);
    const cwd = scratch({ 'old.json': summary([{ server: 1 }, { arm: 'y', server: 1 }]), 'new.json': summary(lax) });
    await railgauge(['gate', 'old.json', '--save-baseline', 'base.json'], { cwd });
    const against = (...flags: string[]) =>
      railgauge(['gate', 'new.json', '--against', 'base.json', ...flags], { cwd });
    const [lost, lacking] = await Promise.all([
      against('--arm', 'guard', '--verbose'),
      against('--accuracy-tolerance', '80%'),
    ]);
    expect([lost.code, lacking.code]).toEqual([1, 4]);
    expect(lost.stdout.replace(/\s+/g, ' ')).toContain('150 items now missed');
  });

  it("takes the run's own gate block, another scenario's, or none", async () => {
    const other = { arms: [arm('guard', { url: 'http://127.0.0.1:9' })], gate: { max: { p50: '1s' } } };
    const cwd = scratch({
      'summary.json': summary(20, { scenario: { gate: { max: { p50: '1ms' } } } }),
      'other.json': JSON.stringify(other),
    });
    const codes = [[], ['--scenario', 'other.json'], ['--flags-only', '--max', 'p99=1s']].map(
      async (flags) => (await railgauge(['gate', '.', ...flags], { cwd })).code,
    );
    expect(await Promise.all(codes)).toEqual([1, 0, 0]);
  });

  it.each([
    ['', 'damaged'],
    ['{"formatVersion": 1, "cells": []}', "not a run's summary"],
    ['{"formatVersion": 99}', 'upgrade railgauge'],
  ])('refuses the summary %j', async (text, message) => {
    const { code, stderr } = await railgauge(['gate', 'a.json', '--max', 'p50=1s'], {
      cwd: scratch({ 'a.json': text }),
    });
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});

describe('run --gate', () => {
  it('warns first of what cannot be shown, then gates, and leaves a folder that gates and compares alike', async () => {
    const arms = [arm('old', await serveSlowly(200)), arm('new', await serveSlowly(600))];
    const scenario = { arms, gate: { againstArm: 'old', max: { fpr: '1%' }, redo: 0 } };
    const { code, stdout, stderr, summary, folder } = await runScenario(scenario, { args: ['--gate', '--json'] });
    expect(stderr).toMatch(/fpr ≤ 1% cannot be shown in old\S+ Even a flawless run still allows 16\.1%.*Plan:/s);
    const result = JSON.parse(readFileSync(join(folder, 'gate.json'), 'utf8'));
    expect(JSON.parse(stdout)).toEqual({ ...summary, gate: result });
    expectOnTime(summary);
    expect(code).toBe(1);

    rmSync(join(folder, 'summary.json'));
    expect(JSON.parse((await railgauge(['gate', folder, '--json'])).stdout).checks).toEqual(result.checks);
    const compared = await railgauge(['compare', folder, '--json', '--out', join(folder, 'compared')]);
    expect(compared.code).toBe(0);
    expect(JSON.parse(compared.stdout).pairs).toMatchObject([{ a: 'old', b: 'new', accuracy: { kappa: 1 } }]);
    expect(readdirSync(join(folder, 'compared'))).toEqual(expect.arrayContaining(['compare.json', 'report.md']));
  });

  it.each([
    [['--max', 'p50=1s,workload=rag'], 'no workload "rag"'],
    [['--against', 'base.json'], 'samples differ'],
    [['--gate'], 'no rule'],
  ])('refuses %j before any call', async (args, message) => {
    const server = await serve();
    const files = { 'base.json': summary(20) };
    const { code, stderr, folder } = await runScenario({ arms: [arm('guard', server)] }, { args, files });
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect([server.seen.length, existsSync(folder)]).toEqual([0, false]);
  });
});
