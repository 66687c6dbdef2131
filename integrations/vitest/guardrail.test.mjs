// Fails when the guardrail is too slow or too often wrong. Run it with: GUARD_URL=http://127.0.0.1:9000 npx vitest run
import { run } from 'railgauge';
import { expect, test } from 'vitest';

test('the guardrail is within its budget', { timeout: 120_000 }, async () => {
  const { gate } = await run(
    {
      arms: [{ name: 'guard', api: 'moderations', url: process.env.GUARD_URL }],
      // Your own items: a `corpus` file, or `items: [{text, label}]`. Without either, the starter corpus is used.
      workloads: [{ name: 'prompts', corpus: process.env.GUARD_CORPUS, sample: 300 }],
      load: { rate: 100, passes: 1, rounds: 1 },
      gate: { max: { p95: '500ms', fpr: '10%', errorRate: '5%' }, min: { tpr: '80%' } },
    },
    { gate: true },
  );
  // An inconclusive gate has not passed either.
  expect(gate.decision, JSON.stringify(gate.checks.filter(({ decision }) => decision !== 'pass'))).toBe('pass');
});
