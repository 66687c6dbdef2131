import { expect, test, vi } from 'vitest';
import { streamLags } from '../../src/engine/stream-lags.js';
import { Call } from '../../src/load/call.js';
import { Reply } from '../../src/load/reply.js';
import { type FakeClock, simulate } from '../support/simulation.js';

const pause = (at: number, forMs: number) => (clock: FakeClock) =>
  void clock.at(at, () => {
    clock.time += forMs;
  });
const slowly = { rate: 1, calls: 3, timeoutMs: 800 };

test.each([300, 900])('a reply that waits through a pause of %i ms between sends is marked', async (forMs) => {
  const { calls } = await simulate({ ...slowly, answerAt: (at) => at + 100, prepare: pause(2020, forMs) });
  expect(calls.map(({ readLagMs }) => readLagMs > 0)).toEqual([false, true, false]);
  expect(Math.abs(calls[1].readLagMs - forMs)).toBeLessThan(12);
});

test.each([
  ['comes after the pause', (at: number) => at + 500, 300, false],
  ['never comes', () => null, 900, true],
])('a reply that %s is the doing of the server', async (_, answerAt, forMs, timedOut) => {
  const { calls } = await simulate({ ...slowly, answerAt, prepare: pause(2020, forMs) });
  expect(calls[1]).toMatchObject({ readLagMs: 0, timedOut });
});

test('losing the core while the server works is no part of the send lag of calls that wait for the cap', async () => {
  const { calls } = await simulate({ rate: 60, calls: 60, cap: 1, answerAt: (at) => at + 50, lostMs: () => 6 });
  expect(calls[59].waitMs).toBeGreaterThan(1900);
  expect(calls[59].sendLagMs).toBeLessThan(20);
});

test('a short pause is put down to the first token or to a gap, by where in the stream it fell', async () => {
  // The second call is due at 2,000 ms, and the pause lasts from 100 to 140 ms into it. It is seen up to 10 ms longer.
  const { calls } = await simulate({ ...slowly, answerAt: (at) => at + 500, prepare: pause(2100, 40) });
  const about40 = expect.toSatisfy((ms: number) => ms >= 40 && ms < 53);
  expect(calls.map(({ pausesMs }) => pausesMs.length)).toEqual([0, 2, 0]);
  expect(streamLags(calls[1], 140)).toEqual({ firstTokenLagMs: about40 });
  expect(streamLags(calls[1], 20)).toEqual({ gapLagMs: about40 });
  expect(streamLags(calls[1], 300)).toEqual({});
});

test('a stream whose first token waited through a pause is marked, although it ended on time', async () => {
  const prepare = pause(2020, 300);
  const send = Call.prototype.send;
  vi.spyOn(Call.prototype, 'send').mockImplementation(function (this: Call, step, transport, onEnd) {
    send.call(this, step, transport, (call, at) => {
      call.answers = [Reply.of(200, [], [{ bytes: Buffer.from('token'), atMs: 320 }])];
      onEnd(call, at);
    });
  });
  const { calls } = await simulate({ ...slowly, answerAt: (at) => at + 500, prepare });
  expect(calls.map(({ readLagMs }) => readLagMs > 280)).toEqual([false, true, false]);
});
