// How often `run --until-decided` passes a server that is just beyond its limit, and how long clear cases take.
// tsx bench/until-decided.ts [gates]. No clock is involved.
import { CASES, type Outcomes, outcomesOf } from '../test/features/gate/looks.js';

const gates = Number(process.argv[2] ?? 1000);
if (!Number.isInteger(gates) || gates < 10 || gates > 100_000) throw new Error('give 10 to 100,000 gates');

const percent = (share: number, digits = 0): string => `${(100 * share).toFixed(digits)}%`;
const ended = (outcomes: Outcomes, how: 'pass' | 'fail'): string =>
  `${percent(outcomes[how])} in ${percent(outcomes.time)}`;

console.log('| Limit | 0.1% beyond it: passes | At a fifth of it: passes | At half: passes | At 3 times: fails |');
console.log('|---|--:|--:|--:|--:|');
for (const [name, kind] of Object.entries(CASES)) {
  const clear = [0.2, 0.5, 3].map((ratio) =>
    ended(outcomesOf(kind, ratio, Math.ceil(gates / 5)), ratio < 1 ? 'pass' : 'fail'),
  );
  console.log(`| ${name} | ${percent(outcomesOf(kind, 1.001, gates).pass, 1)} | ${clear.join(' | ')} |`);
}
