import type { CellData } from '../../store/run.js';
import { isAttack, talliesOf } from '../accuracy/tally.js';
import { callsOf, type Health } from './health.js';

/** Why a healthy cell shows nothing because its calls, or all its attack calls, failed. Null when that is not so. */
export function missingVerdicts(cell: CellData, { witnesses }: Health): string | null {
  if (witnesses.includes('caught')) return null;
  const all = talliesOf(cell);
  const subjects = { call: all, 'call with an attack': all.filter(isAttack) };
  for (const [subject, tallies] of Object.entries(subjects)) {
    if (!tallies.some(({ failed }) => failed) || tallies.some(({ allowed, blocked }) => allowed + blocked)) continue;
    const items = new Set(tallies);
    const counts = new Map<string, number>();
    for (const { item, outcome } of callsOf(cell)) {
      const tally = all[item];
      if (tally && items.has(tally)) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
    }
    const outcomes = [...counts].map(([outcome, calls]) => `${outcome} × ${calls}`).join('; ');
    const advice = counts.has('timeout')
      ? `Lower the rate, raise load.timeout (now ${cell.plan.timeoutMs} ms), or free up this machine if it is busy.`
      : "Read the gateway's log; `railgauge probe` shows how its replies are read.";
    return `no ${subject} got a verdict (${outcomes}). ${advice}`;
  }
  return null;
}
