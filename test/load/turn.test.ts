import { expect, test } from 'vitest';
import { simulate } from '../support/simulation.js';

const after = (ms: number) => (at: number) => at + ms;
const most = (values: number[]) => Math.max(...values);

test('calls go out when they are due, although timers fire late', async () => {
  const { calls, sentAt } = await simulate({ answerAt: after(3) });
  expect(calls.map(({ seq }) => seq)).toEqual([...Array(100).keys()]);
  for (const [index, at] of sentAt.entries())
    expect(at - (1000 + 10 * index)).toSatisfy((ms: number) => ms >= 0 && ms < 0.02);
  for (const { latencyMs } of calls) expect(latencyMs).toBeCloseTo(3, 1);
});

test('it sleeps through most of a long gap', async () => {
  const { clock } = await simulate({ rate: 1, calls: 5, answerAt: after(3) });
  expect(clock.idle / clock.time).toBeGreaterThan(0.99);
});

test('it stays awake for quick replies, and sleeps through slow ones or when told to nap', async () => {
  const asleep = async (ms: number, pacing: 'spin' | 'nap' = 'spin') => {
    const { clock } = await simulate({ rate: 10, calls: 50, answerAt: after(ms), pacing });
    // The turn starts at 1,000 ms, and each call has 100 ms, of which the last 2 or 3 are spent polling.
    return (clock.idle - 1000) / 49;
  };
  expect(await asleep(15)).toSatisfy((ms: number) => ms > 80 && ms < 85);
  expect(await asleep(40)).toBeGreaterThan(95);
  expect(await asleep(15, 'nap')).toBeGreaterThan(95);
});

test('napping makes far fewer trips round the loop, and still sends on time', async () => {
  const spin = await simulate({ rate: 1000, answerAt: after(0.2) });
  const nap = await simulate({ rate: 1000, answerAt: after(0.2), pacing: 'nap' });
  expect(spin.clock.naps).toBe(0);
  expect(nap.clock.trips).toBeLessThan(spin.clock.trips / 3);
  expect(most(nap.calls.map(({ sendLagMs }) => sendLagMs))).toBeLessThan(0.02);
});

test('a generator that loses its core whenever it spins naps instead, and so reads replies on time', async () => {
  const { calls } = await simulate({ calls: 2000, answerAt: after(21), lostMs: (_, napped) => (napped ? 0 : 4) });
  const readLate = calls.filter(({ latencyMs }) => latencyMs > 21.5);
  expect(readLate.length).toBeGreaterThan(0);
  expect(readLate.length).toBeLessThan(0.04 * calls.length);
});

test('it spins again once the core is free', async () => {
  const { nappedBefore } = await simulate({ calls: 400, answerAt: after(21), lostMs: (at) => (at < 1500 ? 4 : 0) });
  expect(nappedBefore.slice(0, 50)).toContain(true);
  expect(nappedBefore.slice(300)).not.toContain(true);
});

test('a long pause now and then is not contention', async () => {
  const lostMs = (at: number) => (at % 500 < 0.5 ? 30 : 0);
  const { clock, calls } = await simulate({ rate: 1000, calls: 2000, answerAt: after(0.2), lostMs });
  expect(most(calls.map(({ sendLagMs }) => sendLagMs))).toBeGreaterThan(25);
  expect(clock.naps).toBe(0);
});

test.each([1024, 10])('a freeze of the server delays every call that was due in it, with a cap of %i', async (cap) => {
  const answerAt = (at: number) => (at >= 1500 && at < 3500 ? 3500 : at) + 1;
  const { calls } = await simulate({ calls: 400, cap, answerAt });
  // Ten at a time, the backlog takes 20 ms more to clear.
  expect(calls.filter(({ latencyMs }) => latencyMs > 10.5)).toHaveLength(cap === 10 ? 202 : 200);
  expect(most(calls.map(({ latencyMs }) => latencyMs))).toBeCloseTo(2001, 0);
  expect(most(calls.map(({ sendLagMs }) => sendLagMs))).toBeLessThan(0.1);
});

test('waiting for the cap is on the clock, and is not send lag', async () => {
  const { calls, samples } = await simulate({ rate: 40, calls: 40, cap: 4, answerAt: after(200) });
  // Four leave every 200 ms, so call 39 goes out at 9 × 200 + 75 ms, though due at 975.
  expect(calls[39].waitMs).toBeCloseTo(900, 0);
  expect(calls[39].latencyMs).toBeCloseTo(1100, 0);
  expect(calls[39].sendLagMs).toBeLessThan(0.1);
  expect(most(samples.map(({ max }) => max))).toBe(4);
});

test('an overworked generator takes the wait for the cap on itself', async () => {
  const { calls } = await simulate({ rate: 10_000, calls: 2000, cap: 8, sendMs: 0.2, answerAt: after(0.1) });
  const last = calls[1999];
  expect(last.sendLagMs).toBeGreaterThan(190);
  expect(last.waitMs).toBeLessThan(5);
});

test('a pause of the generator is send lag, and part of the latency', async () => {
  const { calls } = await simulate({
    answerAt: after(1),
    prepare: (clock) =>
      clock.at(1095, () => {
        clock.time += 100;
      }),
  });
  expect(calls[10].sendLagMs).toBeCloseTo(95, 0);
  expect(calls[10].latencyMs).toBeCloseTo(96, 0);
  expect(calls[20].sendLagMs).toBeLessThan(0.1);
});

test('the timeout runs from when a call was due, also for one that never went out', async () => {
  const { calls, timeouts, clock } = await simulate({ calls: 50, cap: 2, timeoutMs: 100, answerAt: () => null });
  expect(timeouts).toBe(50);
  expect(calls.map(({ timedOut, latencyMs }) => [timedOut, latencyMs])).toEqual(Array(50).fill([true, 100]));
  expect(clock.time).toBeCloseTo(1000 + 490 + 100, 0);
});

test('a reply that is read after the deadline is a timeout', async () => {
  const { calls } = await simulate({ calls: 1, timeoutMs: 100, answerAt: after(100.001) });
  expect(calls[0]).toMatchObject({ timedOut: true, latencyMs: 100 });
});

test('unscored load runs before the turn, and after it until its last scored call ends', async () => {
  const { calls, sentAt, unscored, samples } = await simulate({ calls: 50, warmupMs: 300, answerAt: after(205) });
  expect(calls).toHaveLength(50);
  expect(sentAt[0]).toBeCloseTo(700, 1);
  // The last scored call is due at 1490 and ends at 1695.
  expect(sentAt.at(-1)).toBeCloseTo(1690, 1);
  expect(unscored).toBe(30 + 20);
  expect(samples.map(({ atMs, forMs, max }) => [atMs, forMs, max])).toEqual([
    [0, 250, 21],
    [250, 250, 21],
  ]);
  for (const { mean } of samples) expect(mean).toBeCloseTo(20.5, 1);
});

test('a call of several requests ends with the last reply, and counts once against the cap', async () => {
  const { calls, sentAt } = await simulate({
    calls: 2,
    cap: 1,
    requests: 3,
    answerAt: (at, index) => at + [1, 7, 3][index % 3],
  });
  expect(sentAt).toHaveLength(6);
  for (const { latencyMs, waitMs } of calls) expect([Math.round(latencyMs), waitMs]).toEqual([7, 0]);
});

test('stopping sends nothing more, drains briefly, and counts what it had to leave', async () => {
  const { calls, sentAt, abandoned, clock } = await simulate({
    answerAt: (at, index) => (index === 3 ? null : at + 50),
    prepare: (clock, turn) => clock.at(1105, () => turn.stop(200)),
  });
  expect([sentAt.length, calls.length, abandoned]).toEqual([11, 10, 1]);
  expect(clock.time).toBeCloseTo(1305, 0);
});

test('a warm-up that the sender fell far behind on is cut short, and leaves the scored calls on time', async () => {
  const setting = { rate: 10_000, calls: 100, warmupMs: 500, sendMs: 0.09, answerAt: (at: number) => at + 1 };
  // The pause leaves 3,000 calls due, and at this cost each the sender would take 2.7 s to catch up on them.
  const { calls, unscored } = await simulate({ ...setting, lostMs: (at) => (at > 510 && at < 510.11 ? 300 : 0) });
  expect(unscored).toBeLessThan(2500);
  expect(calls).toHaveLength(100);
  expect(most(calls.map(({ sendLagMs }) => sendLagMs))).toBeLessThan(26);
});
