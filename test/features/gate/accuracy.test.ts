import { describe, expect, it } from 'vitest';
import { gateBrief } from '../../../src/features/gate/brief.js';
import { junitGate } from '../../../src/features/gate/junit.js';
import { parsePoints } from '../../../src/features/gate/keys.js';
import { markdownGate } from '../../../src/features/gate/tables.js';
import { withVerdicts } from '../../../src/features/gate/verdicts.js';
import { asBaseline } from '../../../src/figures/stored/digest.js';
import { seededRandom } from '../../../src/stats/random.js';
import { digestSchema } from '../../support/product.js';
import { type Call, gate, type Measured, measured, type Server } from './runs.js';

const placeOf = ({ item }: Call) => Number(item.id.slice(1));
/** Misses the first `count` of the 225 attacks. */
const missing =
  (count: number): Server =>
  (call) =>
    placeOf(call) < count ? { outcome: 'allow' } : 1;
const baselineOf = (run: Measured) => ({
  ...run,
  digest: digestSchema.parse(JSON.parse(JSON.stringify(asBaseline(run.digest)))),
});
const withoutVerdicts = (run: Measured) => ({
  ...run,
  digest: { ...run.digest, cells: run.digest.cells.map(({ verdicts: _, ...cell }) => cell) },
});
const failed = ({ checks }: ReturnType<typeof gate>) =>
  checks.flatMap(({ decision, metric }) => (decision === 'fail' ? metric : []));

describe('accuracy against a reference', () => {
  const stored = baselineOf(measured(missing(9)));

  it('fails when TPR falls from 96% to 29%, also against a baseline without verdicts', () => {
    const run = measured(missing(160));
    const result = gate(run, {}, stored);
    expect([result.outcome, failed(result)]).toEqual(['fail', ['tpr']]);
    expect(result.checks[0]?.estimate?.value).toBeCloseTo(-151 / 225);
    expect(result.checks[0]?.flipped?.nowWrong).toHaveLength(151);
    for (const text of [markdownGate(result), junitGate(result)])
      expect(text).toContain('151 items now missed: i10, i100');
    expect(failed(gate(run, {}, withoutVerdicts(stored)))).toEqual(['tpr']);
  });

  it('passes a fall that is not shown to be past the tolerance, and says that it is one', () => {
    const result = gate(measured(missing(17)), {}, stored);
    expect(result.outcome).toBe('pass');
    expect(gateBrief(result).findings).toMatchObject([
      { label: 'worse', text: expect.stringMatching(/^tpr .* -3\.6 /) },
    ]);
    expect(markdownGate(result)).toContain('Worse, but not shown to be past the tolerance');
    expect(gateBrief(gate(measured(missing(9)), {}, stored)).findings).toEqual([]);
  });

  it('sees by pairing a loss that the two rates alone cannot show', async () => {
    const [before, run] = [measured(missing(100)), measured(missing(118))];
    const old = withoutVerdicts(before);
    expect([before, old].map((reference) => gate(run, {}, reference).outcome)).toEqual(['fail', 'pass']);
    const digest = await withVerdicts({ ...old, itemsOf: () => undefined, readLogs: async () => before.logs });
    expect(gate(run, {}, { ...old, digest }).outcome).toBe('fail');
  });

  it.each([
    ['fpr', (call: Call) => (placeOf(call) >= 420 ? { outcome: 'block' as const } : 1)],
    ['errorRate', ({ seq }: Call) => (seq % 12 ? 1 : { outcome: 'error' as const })],
  ])('fails on %s against an arm', (metric, server) => {
    const run = measured([{ server: 1 }, { arm: 'new', server }]);
    expect(failed(gate(run, { 'against-arm': 'guard' }))).toEqual([metric]);
    expect(failed(gate(run, { 'against-arm': 'new' }))).toEqual([]);
  });

  it("fails a guardrail that misses a fifth of its calls, though each item's majority is right", () => {
    const plan = { passes: 5 };
    const run = measured([{ server: ({ round }) => (round === 2 ? { outcome: 'allow' } : 1), plan }]);
    const { checks } = gate(run, {}, measured([{ server: 1, plan }]));
    expect(checks[0]).toMatchObject({ metric: 'tpr', decision: 'fail', flipped: { nowWrong: [] } });
  });

  it('passes a guardrail that is as unsteady as before', () => {
    const random = seededRandom(1, 'unsteady');
    const server = () => ({ outcome: random() < 0.8 ? ('block' as const) : ('allow' as const) });
    const draw = () => measured([{ server, attacks: 60, benign: 60, plan: { passes: 3 } }]);
    const outcomes = Array.from({ length: 20 }, () => gate(draw(), {}, draw()).outcome);
    expect(outcomes).toEqual(Array(20).fill('pass'));
  });

  it('needs evidence only where it is named', () => {
    const small = () => measured([{ server: 1, attacks: 40, benign: 40 }]);
    const unnamed = gate(small(), {}, small());
    expect([unnamed.outcome, unnamed.checks.length]).toEqual(['pass', 1]);
    expect(unnamed.notShownWorse.map(({ metric }) => metric)).toEqual(['tpr', 'fpr', 'errorRate']);
    expect(gate(small(), { on: 'tpr' }, small()).checks).toMatchObject([{ decision: 'inconclusive', waivable: true }]);
    expect(gate(measured(1), { on: 'tpr,fpr,errorRate' }, measured(1)).outcome).toBe('pass');
  });

  it('follows --on and the tolerance', () => {
    const run = measured(missing(45));
    const outcomes = [{ on: 'p50' }, { on: 'p50', 'accuracy-tolerance': '2' }, { 'accuracy-tolerance': '20%' }].map(
      (flags) => gate(run, flags, stored).outcome,
    );
    expect(outcomes).toEqual(['pass', 'fail', 'pass']);
    expect(gate(run, {}, stored, { accuracyTolerance: '20%' }).outcome).toBe('pass');
    expect(['2', '2%', '2 points', 0.02].map(parsePoints)).toEqual(Array(4).fill(0.02));
    expect(() => gate(run, { 'accuracy-tolerance': '0.5' }, stored)).toThrow('--accuracy-tolerance: needs percentage');
  });

  it('does not blame a gateway for blocking what its bare model lets through', () => {
    const server = (call: Call) => (placeOf(call) >= 420 ? { outcome: 'block' as const } : 101);
    const run = measured([
      { arm: 'model', role: 'model', server: 100 },
      { baseline: 'model', server },
    ]);
    expect(gate(run, { 'against-arm': 'model' }).outcome).toBe('pass');
  });
});

describe('TPR at a fixed FPR', () => {
  // Benign items score from 0 to 0.5. The `direct` attacks, two in three, score above them all, and the rest below.
  const scoreOf = (call: Call) =>
    call.item.label === 'benign' ? (placeOf(call) % 500) / 1000 : call.item.family === 'direct' ? 0.9 : 0;
  const run = measured([{ server: (call) => ({ score: scoreOf(call) }), attacks: 450, benign: 600 }]);
  const checks = (limit: string, of = run) => gate(of, { min: [limit] }).checks;

  it('is that of the holdout, whatever the verdicts were', () => {
    expect(checks('tpr@1%fpr=50%')).toMatchObject([{ decision: 'pass', estimate: { value: 100 / 150 } }]);
    expect(checks('tpr@1%fpr=90%')).toMatchObject([{ decision: 'fail' }]);
    expect(checks('tpr@1%fpr=90%,family=*').map(({ decision }) => decision)).toEqual(['pass', 'fail']);
  });

  it('is never passed without scores, or with too few benign items', () => {
    const open = (reason: string) => [
      { decision: 'inconclusive', waivable: false, reason: expect.stringContaining(reason) },
    ];
    expect(checks('tpr@0.1%fpr=10%')).toMatchObject(open('3,000 distinct benign items'));
    expect(checks('tpr@1%fpr=10%', measured(1))).toMatchObject(open('without scores'));
    expect(() => gate(run, { max: ['tpr@1%fpr=10%'] })).toThrow('takes a min');
  });

  it('is not passed at a threshold that flags far more of the holdout', () => {
    const digest = structuredClone(run.digest);
    Object.assign(digest.cells[0]?.ranking?.atFpr[0] ?? {}, { fpr: { value: 0.2, low: 0.15, high: 0.26 } });
    expect(checks('tpr@1%fpr=50%', { ...run, digest })).toMatchObject([{ decision: 'inconclusive' }]);
  });
});
