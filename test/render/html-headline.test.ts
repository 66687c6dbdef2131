import { expect, test } from 'vitest';
import { qualified, standingOf, steadyHeadline } from '../../src/render/html/headline.js';
import { subjectOf } from '../../src/render/html/subject.js';
import { summarise } from '../support/product.js';
import { type MadeArm, type MadeRun, madeRun } from './made-run.js';

function read(made: MadeRun) {
  const run = madeRun(made);
  const summary = summarise(run);
  const subject = subjectOf(run, summary, () => true);
  const { claims, context = '', unusable = false } = qualified(steadyHeadline(subject), summary);
  return { claim: claims.join(' '), context, unusable, summary, standing: standingOf(subject) };
}

const quick: MadeArm = { name: 'quick', ms: 2, tpr: 0.2, fpr: 0 };
const thorough: MadeArm = { name: 'thorough', ms: 40, tpr: 1, fpr: 0.1 };
const late: MadeArm['call'] = ({ latencyMs }) => ({ sendLagMs: 500, latencyMs: latencyMs + 500 });
const RANKS = /lowest median|the most/;

test('one guardrail: its added latency, with recall beside false alarms', () => {
  const { claim, standing } = read({ arms: [{ ...thorough, fpr: 0, call: () => ({ latencyMs: 12.5 }) }] });
  expect(claim).toBe(
    'On prompts at 100 calls/s, thorough adds 12.5 ms at the median and 12.5 ms (12.5–12.5) at p99, and blocks 100% of attacks and 0% of benign items.',
  );
  expect(standing.sound).toBe(true);
});

test('arms whose intervals are apart are ranked, each with its cost and its catch', () => {
  const { claim } = read({ arms: [thorough, quick] });
  expect(claim).toMatch(/quick has the lowest median: it adds .* of attacks .*\. thorough catches the most: it adds /);
});

test('arms whose intervals overlap are not ranked', () => {
  const { claim } = read({ arms: ['a', 'b'].map((name) => ({ ...thorough, name, call: () => ({ latencyMs: 9 }) })) });
  expect(claim).not.toMatch(RANKS);
  expect(claim).toContain('not shown to be faster or catch more than b');
});

test('an arm that is not valid wins nothing, and is named as left out', () => {
  const { claim, context, standing } = read({ arms: [quick, { ...thorough, call: late }] });
  expect(claim).not.toMatch(/thorough|lowest/);
  expect(context).toContain('Left out as not valid: thorough');
  expect(standing).toMatchObject({ sound: false, words: expect.stringContaining('Not valid: 1 of 2 cells') });
});

test('nothing is claimed when no cell is valid, when the baseline is not, or when the run is incomplete', () => {
  const overInvalid: MadeArm[] = [
    { name: 'model', role: 'model', ms: 20, call: late },
    { ...thorough, role: 'gateway', baseline: 'model' },
  ];
  for (const made of [
    { arms: [{ ...quick, call: late }] },
    { arms: overInvalid },
    { arms: [quick], complete: false },
  ]) {
    const { claim, context, unusable } = read(made);
    expect(unusable).toBe(true);
    expect(claim + context).not.toMatch(/\d ms/);
  }
});

test('a saturated arm is given no latency', () => {
  const { claim, summary } = read({ arms: [{ ...quick, call: ({ dueMs }) => ({ latencyMs: 2 + dueMs }) }] });
  expect(summary.cells[0]?.saturated).toBe(true);
  expect(claim).toContain('cannot keep up');
  expect(claim).not.toContain('median');
});

test('a censored percentile is a lower bound, and the failed calls are stated', () => {
  const { claim, context } = read({ arms: [{ ...quick, call: ({ seq }) => seq % 25 === 0 && { outcome: 'error' } }] });
  expect(claim).toContain('≥10 s (no upper bound) at p99');
  expect(context).toContain('4.0% for quick');
});

test('a baseline or a bare model is no guardrail', () => {
  const model: MadeArm = { name: 'llm', role: 'model', ms: 20 };
  expect(read({ arms: [model] }).claim).toMatch(/a bare model with no guardrail, answers in/);
  expect(read({ arms: [model] }).claim).not.toContain('blocks');
  const { claim } = read({ arms: [model, { ...thorough, role: 'gateway', baseline: 'llm' }] });
  expect(claim).toMatch(/^On prompts at 100 calls\/s, thorough adds [\d.]+ ms to llm /);
  expect(claim).not.toMatch(RANKS);
});

test('the first workload does not speak for the others, and a collapse of recall is a finding', () => {
  const truncating: MadeArm = {
    ...thorough,
    call: (_, { tokens, position }) => tokens > 2000 && position !== 'start' && { outcome: 'allow' },
  };
  const { claim, context } = read({ arms: [truncating], lengths: [2000, 32_000], rates: [5] });
  expect(claim).toMatch(/^On rag-2000 .* collapses/);
  expect(context).toMatch(/the lowest recall is 34.0% \(thorough, rag-32000 at 5 calls\/s\)/);
});
