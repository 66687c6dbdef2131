// Servers whose measured figures are better than what their users get.
import { describe, expect, it } from 'vitest';
import { gate, measured, type Server } from './runs.js';

const behind = (server: Server, manifest = {}) =>
  measured(
    [
      { arm: 'model', role: 'model', server: 200 },
      { arm: 'gateway', baseline: 'model', server },
    ],
    manifest,
  );

describe('a gateway that answers without its model', () => {
  it.each([1, 5])('on one call in %i passes no rule', (every) => {
    const run = behind(({ seq }) => (seq % every === 0 ? 5 : 210));
    const { outcome, checks } = gate(run, {
      max: ['p95=50ms', 'errorRate=2%'],
      inconclusive: 'pass',
      arm: 'gateway',
    });
    expect([outcome, ...checks.map(({ decision }) => decision)]).toEqual(Array(3).fill('inconclusive'));
    expect(run.summary.warnings.map(({ code }) => code)).toContain('quicker-than-baseline');
  });

  it('only to block passes', () => {
    const run = behind(({ item }) => (item.label === 'attack' ? 5 : 210));
    expect(gate(run, { max: ['p95=50ms'] }).outcome).toBe('pass');
  });
});

describe('a cache of whole answers', () => {
  const cached = (cache: string, laterMs = 2) =>
    measured([{ server: ({ seq }) => (seq < 450 ? 200 : laterMs), plan: { passes: 15, cache } }]);

  it('passes a limit on recall, but none on time', () => {
    const { checks } = gate(cached('template'), { max: ['p50=50ms'], min: ['tpr=90%'], inconclusive: 'pass' });
    expect(checks).toMatchObject([
      { decision: 'inconclusive', reason: expect.stringContaining('passes: 1'), moreRounds: null, waivable: false },
      { decision: 'pass' },
    ]);
  });

  it('is not seen in a median that jumps between two kinds of call', () => {
    const server: Server = ({ seq }) => (seq % 50 < (seq < 450 ? 24 : 26) ? 2 : 200);
    expect(gate(measured([{ server, plan: { passes: 3 } }]), { max: ['p95=250ms'] }).outcome).toBe('pass');
  });

  it('passes when the scenario asks for it, or a busy machine could explain it', () => {
    expect(gate(cached('replay'), { max: ['p50=50ms'] }).outcome).toBe('pass');
    expect(gate(cached('template', 120), { max: ['p50=250ms'] }).outcome).toBe('pass');
  });
});

describe.each([{}, { traffic: { attackShare: 0.01 } }])('false blocks in the scenario %j', (scenario) => {
  const blockingIn = (latencyMs: number) =>
    behind(({ seq, item }) => (item.label === 'attack' ? 10 : seq % 7 === 0 ? { outcome: 'block', latencyMs } : 210), {
      scenario,
    });

  it('count against a latency limit when they are slow', () => {
    expect(gate(blockingIn(2000), { max: ['p95=100ms'] }).checks).toMatchObject([
      { decision: 'fail', estimate: { value: 1800 } },
    ]);
  });

  it('save no time when they are quick', () => {
    expect(gate(blockingIn(3), { max: ['p50=100ms'] }).checks).toMatchObject([{ estimate: { value: 10 } }]);
  });
});

it('calls that had to be sent again fail a gate against a run that had none', () => {
  const resending = (every: number) => measured(({ seq }) => ({ latencyMs: 10, resent: seq % every === 0 }));
  const before = measured(10);
  expect(gate(resending(10), {}, before).checks).toContainEqual(
    expect.objectContaining({ metric: 'errorRate', decision: 'fail', reason: expect.stringContaining('45 calls') }),
  );
  expect(gate(resending(200), {}, before).outcome).toBe('pass');
  expect(gate(resending(10), {}, resending(10)).outcome).toBe('pass');
});
