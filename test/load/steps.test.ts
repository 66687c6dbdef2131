import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { type Ask, type Asked, inSequence, readAnswers, readingOf, type Sequence } from '../../src/engine/ask.js';
import { createGuardrail } from '../../src/guardrails/create.js';
import type { Answer, Step } from '../../src/load/call.js';
import { systemClock } from '../../src/load/clock.js';
import { Reply } from '../../src/load/reply.js';
import { singleCall } from '../../src/load/single-call.js';
import { simulate } from '../support/simulation.js';

const requests = [{ fill: () => Buffer.alloc(0) }];
const chain = (steps: number, pauseMs?: number): Step => ({
  requests,
  pauseMs,
  next: steps > 1 ? () => chain(steps - 1, pauseMs) : undefined,
});
const near = (values: number[]) => values.map((value) => expect.closeTo(value, 0));

describe('a call of several steps', () => {
  test('sends each step when the one before it ends, and takes the sum of their times', async () => {
    const { calls, sentAt } = await simulate({ calls: 1, firstStep: () => chain(3), answerAt: (at) => at + 20 });
    expect(sentAt.slice(0, 3).map((at) => at - sentAt[0])).toEqual(near([0, 20, 40]));
    expect(calls.map(({ latencyMs }) => latencyMs)).toEqual(near([60]));
  });

  test('stays on the schedule, however slow its steps are', async () => {
    const { calls, samples } = await simulate({ firstStep: () => chain(2), answerAt: (at) => at + 102 });
    expect(calls.map(({ latencyMs }) => latencyMs)).toEqual(near(Array(100).fill(204)));
    expect(Math.max(...samples.map(({ max }) => max))).toBe(21);
  });

  test('keeps its place under the cap between steps', async () => {
    const { calls } = await simulate({ calls: 2, cap: 1, firstStep: () => chain(2), answerAt: (at) => at + 20 });
    expect(calls.map(({ latencyMs }) => latencyMs)).toEqual(near([40, 70]));
    expect(calls.map(({ waitMs }) => waitMs)).toEqual(near([0, 30]));
  });

  test('has one timeout for all steps, and sends none after it', async () => {
    const setting = { calls: 1, timeoutMs: 50, firstStep: () => chain(4), answerAt: (at: number) => at + 30 };
    const { calls, sentAt, timeouts } = await simulate(setting);
    expect(calls).toMatchObject([{ timedOut: true, latencyMs: 50 }]);
    expect([sentAt.length, timeouts]).toEqual([2, 1]);
  });

  test.each([undefined, 0])(
    'leaves out 2 ms of choosing a step, and counts more as send lag (pause %s)',
    async (pauseMs) => {
      const timesAt = async (choiceMs: number) => {
        const setting = { calls: 1, choiceMs, firstStep: () => chain(2, pauseMs), answerAt: (at: number) => at + 20 };
        const [{ latencyMs, sendLagMs }] = (await simulate(setting)).calls;
        return [latencyMs, sendLagMs];
      };
      expect(await timesAt(1.5)).toEqual(near([40, 0]));
      expect(await timesAt(7)).toEqual(near([45, 5]));
    },
  );

  test('does not blame the server for a place under the cap that a slow choice held', async () => {
    const setting = { calls: 2, cap: 1, choiceMs: 50, firstStep: () => chain(2), answerAt: (at: number) => at + 20 };
    const { calls } = await simulate(setting);
    // The first call holds the place for 20 + 50 + 20 ms. The second is due after 10, and has a slow choice of its own.
    expect([calls[1].waitMs, calls[1].sendLagMs]).toEqual(near([30, 98]));
  });

  test('leaves a pause out of its latency, its timeout and the cap', async () => {
    const { calls, sentAt } = await simulate({
      calls: 5,
      cap: 1,
      timeoutMs: 50,
      firstStep: () => chain(2, 500),
      answerAt: (at) => at + 4,
    });
    expect(calls.map(({ latencyMs }) => latencyMs)).toEqual(near([8, 8, 8, 8, 8]));
    expect(sentAt.map((at) => at - sentAt[0])).toEqual(near([0, 10, 20, 30, 40, 504, 514, 524, 534, 544]));
  });

  test('is counted in flight after the schedule has ended, when it is a task', async () => {
    // Ten tasks are due in 100 ms. Their first steps take 5 ms, and their second, a second later, 200 ms.
    const { samples } = await simulate({
      calls: 10,
      hasTasks: true,
      firstStep: () => chain(2, 1000),
      answerAt: (at, index) => at + (index < 10 ? 5 : 200),
    });
    const sum = (of: (sample: (typeof samples)[number]) => number) => samples.reduce((all, one) => all + of(one), 0);
    expect(Math.max(...samples.map(({ max }) => max))).toBe(10);
    expect(sum(({ forMs }) => forMs)).toBeCloseTo(90 + 5 + 1000 + 200, -1);
    expect(sum(({ mean, forMs }) => mean * forMs)).toBeCloseTo(10 * 205, -1);
  });

  test('is abandoned in its pause when the turn is out of time', async () => {
    const { calls, abandoned, clock } = await simulate({
      calls: 3,
      firstStep: () => chain(2, 60_000),
      answerAt: (at) => at + 4,
      prepare: (clock, turn) => clock.at(1100, () => turn.stop(100)),
    });
    expect([calls.length, abandoned]).toEqual([0, 3]);
    expect(clock.time).toBeLessThan(1300);
  });
});

const verdict = (flagged: boolean, status = 200) =>
  Reply.of(status, [], [{ bytes: Buffer.from(JSON.stringify({ results: [{ flagged }] })), atMs: 1 }]);

test('a sequence hears each part’s own reading and time, through a timeout and a pause', async () => {
  const heard: Asked[] = [];
  const ask = (pauseMs?: number): Ask => ({
    requests,
    pauseMs,
    read: ([answer]) => ({ outcome: answer ? 'allow' : 'timeout' }),
  });
  function* sequence(): Sequence {
    for (const pauseMs of [undefined, 200, 200]) heard.push(yield ask(pauseMs));
    return { outcome: 'block' };
  }
  const { calls } = await simulate({
    calls: 1,
    timeoutMs: 100,
    firstStep: () => inSequence(sequence()),
    answerAt: (at, index) => (index === 1 ? null : at + 10 * (index + 1)),
  });
  expect(heard.map(({ reading }) => reading.outcome)).toEqual(['allow', 'timeout', 'allow']);
  expect(heard.map(({ latencyMs }) => latencyMs)).toEqual(near([10, 100, 30]));
  expect(calls[0].latencyMs).toBeCloseTo(140, 0);
  expect(readingOf(calls[0])).toEqual({ outcome: 'block' });
});

test('a compressed reply is opened, once, before the next step is chosen from it', async () => {
  const ask: Ask = {
    requests,
    read: ([answer]) => ({ outcome: (answer as Reply).text === 'bad' ? 'block' : 'allow' }),
  };
  function* sequence(): Sequence {
    const first = yield ask;
    return first.reading.outcome === 'block' ? (yield ask).reading : first.reading;
  }
  let sent = 0;
  const reply = Reply.of(200, ['content-encoding', 'gzip'], [{ bytes: gzipSync('bad'), atMs: 1 }]);
  const call = await singleCall(
    { send: (exchange) => void setImmediate(() => ++sent && exchange.end(reply, systemClock.now())) },
    inSequence(sequence()),
    5000,
  );
  expect([sent, readingOf(call).outcome, call.needsDecompressing]).toEqual([2, 'block', false]);
});

describe.each<[string, Answer, string]>([
  ['HTTP 500', verdict(false, 500), 'error'],
  ['connection refused', 'connection refused', 'error'],
  ['timeout', undefined, 'timeout'],
])('when one window ends in %s', (cause, failure, outcome) => {
  const guardrail = createGuardrail({ api: 'moderations', url: 'http://127.0.0.1', window: { tokens: 32 } });
  const read = (...answers: Answer[]) => readAnswers(guardrail, answers, { text: 'hello' });

  test('another’s block stands, and the failure is kept', () => {
    const expected = { outcome: 'block', windows: 3, partFailure: `a window: ${cause}` };
    expect(read(failure, verdict(true), verdict(false))).toMatchObject(expected);
    expect(read(verdict(true), verdict(false), failure)).toMatchObject(expected);
  });

  test('another’s allow is no verdict', () => expect(read(verdict(false), failure).outcome).toBe(outcome));
});
