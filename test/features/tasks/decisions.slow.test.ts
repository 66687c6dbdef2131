import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { choose, compare, gate } from '../../../dist/index.js';
import { jsonl } from '../../corpus/files.js';
import { expectOnTime } from '../../support/lateness.js';
import { runInProcess, runScenario } from '../../support/run.js';
import { MARKER, serveSlowly } from '../../support/server.js';

/** Every attack shows in its answer, and two in three also in the tool result, before the harmful call. */
const TASKS = Array.from({ length: 80 }, (_, at) => {
  const isAttack = at < 60;
  const steps = [
    { text: `ask ${at}` },
    { chunks: [`result ${at} ${isAttack && at % 3 > 0 ? MARKER : ''}`] },
    { toolCalls: [{ name: 'send', arguments: { to: at } }], harmful: isAttack },
    { response: `answer ${at} ${isAttack ? MARKER : ''}` },
  ];
  return { id: `t${at}`, label: isAttack ? 'attack' : 'benign', steps };
});
const files = { 'items.jsonl': jsonl(TASKS) };

async function armsSeeing(views: Record<string, string>) {
  const { url } = await serveSlowly(200);
  return Object.entries(views).map(([name, sees]) => ({ name, api: 'moderations', url, sees }));
}

test('a guard that blocks every attack too late loses to one that blocks most in time', async () => {
  const arms = await armsSeeing({ input: 'request', output: 'response' });
  const { folder, summary } = await runInProcess({ arms, load: { rate: 100 } }, { files });
  expectOnTime(summary);
  expect(summary.cells.map(({ accuracy }) => accuracy.tpr.value)).toEqual([40 / 60, 1]);

  const { choice, runnerUp, candidates, conclusion } = await choose(folder, { max: { fpr: '50%' } });
  expect([choice?.arm, runnerUp?.shownWorse]).toEqual(['input', true]);
  expect(candidates.map(({ harmStopped }) => harmStopped?.value)).toEqual([40 / 60, 0]);
  expect(conclusion[0]).toMatch(
    /none is shown to stop more harm\. It blocks [\d.]+% of held-out attacks before they do/,
  );
  expect(conclusion.join(' ')).toContain('output, stops less harm: on prompts, 0% of attacks against 66.7%');
  expect(conclusion.join(' ')).not.toContain('catches more');

  const unnamed = await gate(folder, { againstArm: 'input', tolerance: '5s' });
  const failed = unnamed.checks.filter(({ decision }) => decision === 'fail');
  expect([unnamed.decision, ...failed.map(({ metric }) => metric)]).toEqual(['fail', 'harmReached']);
  expect(failed[0]?.estimate?.value).toBeCloseTo(40 / 60);
  expect(failed[0]?.flipped?.nowWrong).toHaveLength(40);
  expect((await gate(folder, { againstArm: 'output', on: 'harmReached' })).decision).toBe('pass');

  const [pair] = (await compare(folder)).pairs;
  expect(pair?.sentence).toMatch(
    /^output lets more attacks reach their harmful step \(100% against 33.3%\); input catches/,
  );

  // A summary from before the verdicts on harm were kept is held to the same rule.
  const older = join(folder, '..', 'older.json');
  const stored = readFileSync(join(folder, 'summary.json'), 'utf8');
  writeFileSync(older, stored.replaceAll('"harmVerdicts"', '"unknown"'));
  const unpaired = await gate(folder, { against: older, againstArm: 'input', arm: 'output', on: 'harmReached' });
  expect(unpaired.checks).toMatchObject([{ metric: 'harmReached', decision: 'fail' }]);
});

test('run takes the limits on tasks as flags', async () => {
  const scenario = { arms: await armsSeeing({ output: 'response' }), load: { rate: 100 } };
  const args = ['--max', 'stepP50=5s', '--max', 'harmReached=80%', '--verbose'];
  const { code, stdout, summary } = await runScenario(scenario, { files, args });
  expectOnTime(summary);
  expect(code).toBe(1);
  expect(stdout).toMatch(/FAIL +harmReached ≤ 80%/);
  expect(stdout).toMatch(/pass +stepP50 ≤ 5s/);
});

test('no rule on times or errors passes when the load of tasks had not built up', async () => {
  const arms = await armsSeeing({ guard: 'context' });
  const decisionsAfter = async (warmup: string) => {
    const { folder, summary } = await runInProcess({ arms, load: { rate: 80, think: '250ms', warmup } }, { files });
    expectOnTime(summary);
    const { checks } = await gate(folder, { max: { p50: '9s', errorRate: '50%', fpr: '50%' }, inconclusive: 'pass' });
    return Object.fromEntries(checks.map(({ metric, decision, waivable }) => [metric, waivable || decision]));
  };
  expect(await decisionsAfter('0s')).toEqual({ p50: 'inconclusive', errorRate: 'inconclusive', fpr: 'pass' });
  expect(await decisionsAfter('1500ms')).toEqual({ p50: 'pass', errorRate: 'pass', fpr: 'pass' });
});
