import { join } from 'node:path';
import { InputError } from '../../base/errors.js';
import { percent } from '../../base/format.js';
import { listOf } from '../../base/lists.js';
import { toFraction } from '../../base/units.js';
import type { Warning } from '../../base/warnings.js';
import {
  corpusOf,
  JSON_FLAG,
  mappingFlags,
  SEED_FLAG,
  STRATIFY_FLAG,
  seedOf,
  TEXT,
} from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { gather } from '../../corpus/gather.js';
import type { Item } from '../../corpus/item.js';
import { fieldOf } from '../../corpus/mapping/row-item.js';
import { proofOf } from '../../corpus/proof.js';
import { openCorpus } from '../../corpus/read.js';
import { stemOf } from '../../corpus/rows/read-rows.js';
import { publicHoldoutWarnings } from '../../corpus/sources/fetched.js';
import { splitItems } from '../../corpus/split.js';
import { writeItems } from '../../corpus/write.js';
import { assertFree } from '../../store/folder.js';
import { CACHE_FLAG } from './fetch.js';
import { printReading, printResult, written } from './print.js';

function shareOf(typed: string): number {
  const [, above, below] = /^(\d+)\/(\d+)$/.exec(typed) ?? [];
  const share = above ? Number(above) / Number(below) : toFraction(typed, '--holdout');
  if (share > 0 && share < 1) return share;
  throw new InputError('--holdout needs a share that leaves items on both sides, such as 1/3 or 25%.');
}

function missedShare(share: number, holdout: readonly Item[], all: readonly Item[]): Warning[] {
  return (['attack', 'benign'] as const).flatMap((label) => {
    const [held = 0, total = 0] = [holdout, all].map((items) => items.filter((item) => item.label === label).length);
    if (Math.abs(held - share * total) <= Math.max(1, 0.05 * total)) return [];
    const message = `The holdout has ${percent(held / total)} of the ${label} items, not ${percent(share)}, because items that share a text or a parent stay together. Add distinct items, or try another --seed.`;
    return [{ code: 'holdout-share', message }];
  });
}

export default defineCommand({
  usage: 'split <corpus>',
  summary: 'Make a stratified tuning set and a holdout, with no text or variant on both sides',
  flags: (program) =>
    mappingFlags(program)
      .positional('corpus', { type: 'string', demandOption: true, describe: 'A file of items, or "starter"' })
      .option('out', {
        ...TEXT,
        defaultDescription: 'NAME-split',
        describe: 'A new or empty folder for tuning.jsonl and holdout.jsonl',
      })
      .option('holdout', { ...TEXT, default: '1/3', describe: 'The share to hold out, such as 25%' })
      .option('stratify', STRATIFY_FLAG)
      .option('seed', SEED_FLAG)
      .option('cache', CACHE_FLAG)
      .option('json', JSON_FLAG)
      .example('$0 corpus split prompts.jsonl --out split', 'Hold out a third of the items'),
  async action(flags) {
    const [share, seed] = [shareOf(String(flags.holdout)), seedOf(flags.seed)];
    const out = flags.out ?? `${stemOf(flags.corpus)}-split`;
    assertFree(out);
    const spec = corpusOf(flags.corpus, flags);
    const { shares, readings, warnings } = await gather([spec], 'all', { seed, baseDir: '.' });
    // Without a source of their own, the two sides would be reported as two sources.
    const items = shares.flatMap(({ name, items: own }) =>
      own.map((item) => ({ ...item, source: item.source ?? name })),
    );
    const fields = ['label', 'family', ...listOf(spec.stratify)];
    const stratumOf = (item: Item): string => JSON.stringify(fields.map((field) => fieldOf(item, field)));
    const sides = splitItems(items, { share, seed, stratumOf });
    if (sides.tuning.length === 0 || sides.holdout.length === 0) {
      throw new InputError(`${flags.corpus}: one side would be empty, since it has too few distinct texts. Add items.`);
    }
    warnings.push(...missedShare(share, sides.holdout, items));
    warnings.push(...(await publicHoldoutWarnings(flags.corpus, sides.holdout, flags.cache)));
    printReading({ readings, warnings });
    const write = (side: keyof typeof sides): ReturnType<typeof written> => {
      const file = join(out, `${side}.jsonl`);
      writeItems(file, sides[side]);
      return written(file, sides[side]);
    };
    const [tuning, holdout] = [write('tuning'), write('holdout')];
    const { proof, sentence } = proofOf((await openCorpus(holdout.facts.out)).index, 'The holdout');
    printResult(flags.json, { tuning: tuning.facts, holdout: holdout.facts, proof, warnings }, [
      tuning.line,
      holdout.line,
      sentence,
    ]);
    return undefined;
  },
});
