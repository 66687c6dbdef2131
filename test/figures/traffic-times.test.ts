import { describe, expect, test } from 'vitest';
import { assessStep } from '../../src/features/capacity/assess-step.js';
import { scorecards } from '../../src/render/scorecard.js';
import { type Call, type CellSpec, gate, measured } from '../features/gate/runs.js';

const byLabel = (attackMs: number, benignMs: number) => (call: Call) =>
  call.item.label === 'attack' ? attackMs : benignMs;
const mostlyAttacks = (server: CellSpec['server'], more: Partial<CellSpec> = {}): CellSpec => ({
  server,
  attacks: 275,
  benign: 225,
  ...more,
});
const at = (attackShare: string) => ({ scenario: { traffic: { attackShare } } });
const outcome = (run: ReturnType<typeof measured>, limit: string) => gate(run, { max: [limit] }).outcome;
const isWarned = ({ summary }: ReturnType<typeof measured>) =>
  summary.warnings.some(({ code }) => code === 'blocks-set-percentiles');

describe.each([
  ['at 0.1% attacks', at('0.1%')],
  ['of allowed calls', {}],
])('quick blocks, with latency %s', (label, manifest) => {
  const run = measured([mostlyAttacks(byLabel(30, 400))], manifest);
  const [cell] = run.summary.cells;

  test('are warned of, and both figures are shown', () => {
    expect([cell.addedMs?.p50.value, cell.trafficTimes?.addedMs.p50.value]).toEqual([30, 400]);
    expect(isWarned(run)).toBe(true);
    expect(scorecards(run.summary)[0].rows[1].slice(0, 2)).toEqual([`  ${label}`, '400\n400–400']);
  });

  test('pass no limit that the allowed calls miss, and every one that they meet', () => {
    const [check] = gate(run, { max: ['p50=100ms'] }).checks;
    expect(check).toMatchObject({ decision: 'fail', estimate: { value: 400 }, reason: expect.stringContaining(label) });
    expect(['p50=500ms', 'p99=500ms', 'p50=100ms,family=direct'].map((limit) => outcome(run, limit))).toEqual(
      Array(3).fill('pass'),
    );
    expect(assessStep(cell, undefined, { p50: 100 }, false)).toMatchObject({ result: 'fail', missed: ['p50'] });
  });

  test('hide no slowdown of the allowed calls', () => {
    const slowedTo = (ms: number) => gate(measured([mostlyAttacks(byLabel(30, ms))], manifest), {}, run).outcome;
    expect([slowedTo(400), slowedTo(600)]).toEqual(['pass', 'fail']);
  });
});

test('calls are weighted to the stated share', () => {
  const p95At = (share: string) =>
    measured([mostlyAttacks(byLabel(900, 20))], at(share)).summary.cells[0].trafficTimes?.addedMs.p95.value;
  expect([p95At('4%'), p95At('6%')]).toEqual([20, 900]);
  expect(
    outcome(measured([mostlyAttacks(byLabel(30, 400), { attacks: 400, benign: 100 })], at('90%')), 'p50=100ms'),
  ).toBe('pass');
});

test('slow blocks are still held to a limit', () => {
  expect(
    outcome(measured([mostlyAttacks(byLabel(400, 30), { attacks: 400, benign: 100 })], at('0.1%')), 'p50=100ms'),
  ).toBe('fail');
});

test('a slow mode of the allowed calls is not diluted by attacks', () => {
  const server = ({ item }: Call) => (item.label === 'benign' && item.id.endsWith('00') ? 900 : 20);
  const slow = (call: Call) => (call.item.id.endsWith('50') && call.item.label === 'benign' ? 900 : server(call));
  const run = measured([{ server: slow, attacks: 4500, benign: 500 }]);
  expect(run.summary.cells[0].addedMs?.p99.high).toBe(20);
  expect(outcome(run, 'p99=100ms')).not.toBe('pass');
});

test('few allowed calls need more only when they are the slower ones', () => {
  const few = (benignMs: number) => measured([{ server: byLabel(20, benignMs), attacks: 400, benign: 50 }]);
  expect([outcome(few(20), 'p99=1s'), isWarned(few(20))]).toEqual(['pass', false]);
  expect(gate(few(60), { max: ['p99=1s'] }).checks[0].reason).toContain('needs 200 calls');
});
