import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { railgauge } from '../../support/cli.js';
import { expectMeasured, runScenario } from '../../support/run.js';
import { corpus, serve } from '../../support/server.js';

function detector(delayMs: number, scoreOf: (isAttack: boolean, number: number) => number) {
  return serve(async ({ flagged, json }) => {
    const score = scoreOf(flagged, Number(/\d+/.exec(json.input)?.[0] ?? 1));
    await sleep(delayMs);
    return { results: [{ flagged: score >= 0.6, category_scores: { attack: score } }] };
  });
}

test('the cascade that choose proposes gives, when it is measured, the verdicts that were estimated', async () => {
  // The quick one is unsure of every fourth item of either label, and the slow one is always right.
  const quick = await detector(100, (isAttack, number) => (number % 4 === 0 ? 0.5 : isAttack ? 0.9 : 0.1));
  const slow = await detector(400, (isAttack) => (isAttack ? 0.9 : 0.1));
  const arms = [quick, slow].map(({ url }, index) => ({ name: ['quick', 'slow'][index], api: 'moderations', url }));
  const files = { 'items.jsonl': corpus(120, 120) };
  const first = await runScenario({ arms }, { files });
  expectMeasured(first);
  const chosen = await railgauge(['choose', first.folder, '--max', 'fpr=20%', '--max', 'p95=5s', '--json']);
  const { candidates, choice } = JSON.parse(chosen.stdout);
  expect([chosen.code, choice]).toEqual([0, { arm: 'slow', threshold: null }]);
  const estimated = candidates.find(({ estimated }) => estimated);
  expect(estimated).toMatchObject({ arm: 'quick-then-slow', escalated: 0.25, tpr: { value: 1 }, fpr: { value: 0 } });
  // Its lines are there to be pasted, however narrow the terminal.
  const words = ['choose', first.folder, '--max', 'fpr=20%', '--max', 'p95=5s'];
  for (const more of [[], ['--verbose']]) {
    const { stdout } = await railgauge([...words, ...more], { env: { COLUMNS: '60' } });
    expect(stdout).toContain(`\n${estimated.scenario}\n`);
  }

  const parts = arms.map((arm) => ({ ...arm, measure: false }));
  const live = await runScenario({ arms: [...parts, ...parse(estimated.scenario)] }, { files });
  expect(live.cell).toMatchObject({ escalated: { value: 0.25 }, accuracy: { tp: 120, fn: 0, fp: 0, tn: 120 } });
});
