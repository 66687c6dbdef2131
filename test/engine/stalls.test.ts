import { expect, test } from 'vitest';
import { Stalls } from '../../src/engine/stalls.js';
import type { CallRecord } from '../../src/store/call-record.js';

/** Five rounds of twelve calls that take 5 ms, of which one in round 3 was `lateMs` late and `slowMs` slow. */
function stallsOf(lateMs: number, slowMs = 0): Stalls {
  const stalls = new Stalls();
  for (let seq = 0; seq < 60; seq++) {
    const [sendLagMs, extraMs] = seq === 40 ? [lateMs, slowMs] : [0, 0];
    const times = { sendLagMs, latencyMs: 5 + sendLagMs + extraMs };
    stalls.add({ cell: 'a', round: Math.floor(seq / 12), outcome: 'allow', ...times } as CallRecord);
  }
  return stalls;
}

const ROUND = { round: 3, attempt: 1 };

test.each([
  [0.5, null, null],
  [4, ROUND, null],
  [40, null, ROUND],
])('a call that was sent %s ms late names its round under the grade that it gives', (lateMs, noticeable, spoiled) => {
  const stalls = stallsOf(lateMs);
  expect([stalls.worstRound('noticeable'), stalls.worstRound('spoiled')]).toEqual([noticeable, spoiled]);
});

test('a slow server names no round', () => {
  const stalls = stallsOf(0, 500);
  expect([stalls.worstRound('noticeable'), stalls.worstRound('spoiled')]).toEqual([null, null]);
});
