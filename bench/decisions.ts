// How often `choose` and `trend` conclude wrongly, on simulated runs whose truth is known. No clock is involved.
import { choiceIsSound, FIELDS } from '../test/features/choose/guards.js';
import { changesIn, DRIFTS } from '../test/features/trend/nights.js';

const seeds = (count: number): number[] => Array.from({ length: count }, (_, seed) => seed);

console.log('| guardrails | runs with a choice, of 300 | choices that truly meet the budget |\n|---|--:|--:|');
for (const [name, field] of Object.entries(FIELDS)) {
  const results = seeds(300).flatMap((seed) => choiceIsSound(field, seed) ?? []);
  console.log(
    `| ${name} | ${results.length} | ${((100 * results.filter(Boolean).length) / results.length).toFixed(1)}% |`,
  );
}

console.log('\n| drift | any false change in 30 nights | 30% slower found within a night |\n|---|--:|--:|');
for (const [name, drift] of Object.entries(DRIFTS)) {
  const alarms = seeds(500).filter((seed) => changesIn(drift, seed).length > 0);
  const found = seeds(200).filter((seed) =>
    changesIn({ ...drift, change: { night: 20, times: 1.3 } }, seed).some(
      ({ metric, run }) => metric === 'p50' && /-(19|20|21)$/.test(run),
    ),
  );
  console.log(`| ${name} | ${alarms.length / 5}% | ${found.length / 2}% |`);
}
