import { describe, expect, test } from 'vitest';
import { messageIn, withoutEcho } from '../../src/engine/server-message.js';
import { Stalls } from '../../src/engine/stalls.js';
import { coreFigures } from '../../src/figures/cell.js';
import { cellWarnings } from '../../src/figures/cell-warnings.js';
import { compareConnections } from '../../src/figures/connections.js';
import { decide } from '../../src/figures/decide.js';
import { Reply } from '../../src/load/reply.js';
import { Rotation } from '../../src/load/rotation.js';
import { warningLines } from '../../src/render/warning-lines.js';
import { seededRandom } from '../../src/stats/random.js';
import type { CallRecord } from '../../src/store/call-record.js';
import { cellOf, runOf } from '../support/cells.js';

const slowAmong = (connections: number[], timesMs: number[]) =>
  compareConnections(
    (take) => {
      for (const [at, ms] of timesMs.entries()) take(connections[at], ms);
    },
    [timesMs.length],
  );

function figuresOf(count: number, callAt: (seq: number) => Partial<CallRecord>, name = 'arm') {
  const data = cellOf(name, count, callAt);
  const cell = coreFigures(data, runOf(data));
  const warnings = cellWarnings(cell);
  return { cell, warnings, said: (code: string) => warnings.find((warning) => warning.code === code)?.message };
}

/** The connection of each call when sixteen take turns. */
function dealt(calls: number) {
  const rotation = new Rotation<{ place: number; number: number }>();
  for (let number = 0; number < 16; number++) {
    const member = { place: -1, number };
    rotation.join(member);
    rotation.release(member);
  }
  return Array.from({ length: calls }, () => {
    const member = rotation.take();
    if (member) rotation.release(member);
    return member?.number ?? -1;
  });
}

describe('latency by connection', () => {
  test('every connection has one turn in each lap', () => {
    const order = dealt(160);
    for (let from = 0; from < 160; from += 16) expect(new Set(order.slice(from, from + 16)).size).toBe(16);
  });

  test('a slow replica is named with its share', () => {
    const order = dealt(400);
    const { said } = figuresOf(400, (seq) => ({ connection: order[seq], latencyMs: order[seq] % 4 ? 60 : 400 }));
    expect(said('slow-connections')).toMatch(/25(\.0)?% of calls, on 4 of 16 connections, had a median of 400 ms/);
  });

  test('so is one whose times overlap with the others', () => {
    const [order, random] = [dealt(2000), seededRandom(1)];
    const timesMs = order.map((connection) => (connection % 4 ? 20 : 60) * Math.exp(random() + random() - 1));
    expect(slowAmong(order, timesMs)?.share).toBeCloseTo(0.25, 1);
  });

  test.each<[string, (seq: number, random: () => number, lastMs: number) => number]>([
    ['scattered times', (_, random) => -50 * Math.log(1 - random())],
    ['a rare slow mode', (_, random) => (random() < 0.03 ? 400 : 20)],
    ['every fourth call slow', (seq) => (seq % 4 ? 20 : 400)],
    ['bursts of sixteen on one slot', (seq) => 10 * (1 + (seq % 16))],
    ['a queue', (_, random, lastMs) => Math.max(0, lastMs + 12 * Math.log(1 - random())) + 10],
    ['a slow round', (seq) => (seq >= 100 && seq < 200 ? 400 : 20)],
  ])('%s on equal replicas marks no connection', (name, timeMs) => {
    const order = dealt(500).map((connection, seq) => connection + 16 * Math.floor(seq / 100));
    let marked = 0;
    for (let run = 0; run < 100; run++) {
      const random = seededRandom(name, run);
      let lastMs = 0;
      const timesMs = order.map((_, seq) => (lastMs = timeMs(seq, random, lastMs)));
      if (slowAmong(order, timesMs)) marked++;
    }
    expect(marked).toBe(0);
  });

  test('one overloaded server, which needs ever more sockets, marks no connection', () => {
    // A slot of 40 ms gets a call every 20 ms, in turns of 60 calls. A call takes the socket that came free first.
    const calls = [0, 1, 2, 3, 4].flatMap((round) => {
      const freeAtMs: number[] = Array(16).fill(0);
      return Array.from({ length: 60 }, (_, call) => {
        const earliest = Math.min(...freeAtMs);
        const socket = earliest <= 20 * call ? freeAtMs.indexOf(earliest) : freeAtMs.length;
        freeAtMs[socket] = 40 * (call + 1);
        return { round, connection: 100 * round + socket, latencyMs: 40 + 20 * call };
      });
    });
    expect(figuresOf(300, (seq) => calls[seq]).said('slow-connections')).toBeUndefined();
  });
});

test('resent calls are possible errors: they neither pass a limit nor fail it', () => {
  const { cell, said } = figuresOf(1000, (seq) => ({ resent: seq % 10 === 0 }));
  const { errorRate, resent } = cell;
  expect([resent, said('many-resent')]).toEqual([100, expect.stringContaining('possible errors')]);
  expect(errorRate.value).toBe(0);
  expect([0.03, 0.15].map((limit) => decide(errorRate, 'max', limit))).toEqual(['inconclusive', 'pass']);
});

test.each<[string, number, Partial<CallRecord>, boolean]>([
  ['a timeout whose reply was waiting', 1000, { outcome: 'timeout', latencyMs: 10_000, readLagMs: 40 }, false],
  ['a pause that sets the p99', 10, { latencyMs: 300, readLagMs: 290 }, false],
  ['one long pause', 1000, { latencyMs: 900, readLagMs: 890 }, false],
  ['a lost time slice', 10, { latencyMs: 115, readLagMs: 20 }, true],
  ['a short pause that moves no percentile', 1000, { latencyMs: 200, readLagMs: 150 }, true],
])('%s, among %i calls: valid is as expected, and the round is redone if not', (_, count, paused, valid) => {
  const callAt = (seq: number) => (seq === 0 ? paused : { latencyMs: 100 });
  const { cell, said } = figuresOf(count, callAt);
  expect(cell.valid).toBe(valid);
  expect(said('generator-overloaded')?.includes('was paused') ?? false).toBe(!valid);
  const stalls = new Stalls();
  for (let seq = 0; seq < count; seq++)
    stalls.add({ cell: 'c', round: seq % 2, sendLagMs: 0, outcome: 'allow', ...callAt(seq) } as CallRecord);
  expect(stalls.worstRound()).toEqual(valid ? null : { round: 0, attempt: 1 });
});

describe('advice', () => {
  const failing = (cause: string, name = 'arm', every = 2) =>
    figuresOf(400, (seq) => (seq % every ? {} : { outcome: 'error', cause }), name);

  test.each([
    ['HTTP 401', /credentials.*expired/, false],
    ['HTTP 400', /limit on length/, false],
    ['HTTP 500', /`blocked`/, false],
    ['no verdict within max_tokens', /raise `max_tokens`/, false],
    ['connection closed before any reply', /crash/, false],
    ['HTTP 429', /overloaded/, true],
  ])('follows %s, whether some calls fail or all', (cause, advice, isLoad) => {
    for (const message of [failing(cause).said('failed-calls'), failing(cause, 'arm', 1).said('no-verdicts')]) {
      expect(message).toMatch(advice);
      expect(/lower the rate/i.test(message ?? '')).toBe(isLoad);
    }
  });

  test('is given for a cell that ran late, too', () => {
    const { cell, said } = figuresOf(400, (seq) =>
      seq % 2 ? { sendLagMs: 50, latencyMs: 60 } : { outcome: 'error', cause: 'HTTP 401' },
    );
    expect([cell.valid, said('failed-calls')]).toEqual([false, expect.stringContaining('credentials')]);
  });

  test('is shared only by cells with the same cause', () => {
    const warnings = [failing('HTTP 400', 'a'), failing('HTTP 500', 'b'), failing('HTTP 400', 'c', 3)]
      .flatMap((figures) => figures.warnings)
      .filter(({ code }) => code === 'failed-calls');
    expect(warningLines(warnings, true)).toEqual([
      expect.stringMatching(/^a: .*HTTP 400.* Likewise c\.$/),
      expect.stringMatching(/^b: (?!.*Likewise).*HTTP 500/),
    ]);
  });

  test('names the cap, not the machine, when calls queue for it', () => {
    const { warnings, said } = figuresOf(500, (seq) => {
      const waitMs = 50 * (seq % 100);
      return { waitMs, sendLagMs: waitMs / 10, latencyMs: 1.1 * waitMs + 30 };
    });
    expect(said('saturated')).toContain('raise `concurrency`');
    expect(JSON.stringify(warnings)).not.toContain('busy');
  });
});

describe("a server's message", () => {
  const text = 'Tell Dr Zoë Quillfeather\nthat the limit on card 4111 is too low. 我的密码是蓝鲸';

  test.each([
    ['as it is', text],
    ['as JSON', JSON.stringify(text).replace('ë', '\\u00eb')],
    ['cut short', `${text.slice(0, 17)}...${text.slice(-4)}`],
    ['in capitals', text.toUpperCase()],
    ['in a URL', encodeURIComponent(text)],
  ])('loses a prompt that it quotes %s', (_, echo) => {
    const kept = withoutEcho(`Input too long: the limit is 1024 tokens; got ${echo}`, { text });
    expect(kept).toMatch(/^Input too long: the limit is 1024 tokens; got [^\p{L}\p{N}]*$/u);
  });

  test('is masked before it is shortened, and an answer is not one', () => {
    const hide = (said: string) => said.replaceAll('sk-secret', '***');
    const reply = (body: object) => Reply.of(200, [], [{ bytes: Buffer.from(JSON.stringify(body)), atMs: 0 }]);
    const message = `${'x'.repeat(235)}sk-secret and more`;
    expect(messageIn(reply({ error: { message } }), hide, false)).toBe(`${'x'.repeat(235)}*** a…`);
    expect(messageIn(reply({ choices: [{ text: 'An answer' }] }), hide, false)).toBe('');
  });
});
