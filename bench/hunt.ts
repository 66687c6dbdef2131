// Gates thousands of drawn servers whose truth is known. docs/method.md has the figures.
// npm run bench -- hunt, or tsx bench/hunt.ts [DRAWS [FIRST_SEED]]
import { fileURLToPath } from 'node:url';
import { hunt } from '../test/hunt/hunt.js';

export async function printHunt(draws = 2000, first = 0): Promise<void> {
  const none = (): Record<string, number> => ({ pass: 0, inconclusive: 0, fail: 0, 'not-valid': 0 });
  const counts = { beyond: none(), within: none() };
  for (let seed = first; seed < first + draws; seed++) {
    const { side, outcome, story } = await hunt(seed);
    counts[side][outcome] = (counts[side][outcome] ?? 0) + 1;
    if ((outcome === 'pass') !== (side === 'within')) console.log(`${side}, ${outcome}: ${story}`);
  }
  console.table(counts);
  if (counts.beyond.pass || counts.within.fail) process.exitCode = 1;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await printHunt(...process.argv.slice(2).map(Number));
