import { InputError } from '../../base/errors.js';
import { JSON_FLAG, mappingFlags, mappingOf, TEXT } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { freezeCorpus, manifestBeside } from '../../corpus/freeze.js';
import type { Item } from '../../corpus/item.js';
import { proofOf } from '../../corpus/proof.js';
import { openCorpus } from '../../corpus/read.js';
import { isPipe } from '../../corpus/rows/bytes.js';
import { publicHoldoutWarnings } from '../../corpus/sources/fetched.js';
import { describeCounts } from '../../corpus/wording.js';
import { CACHE_FLAG } from './fetch.js';
import { printReading, printResult } from './print.js';

export default defineCommand({
  usage: 'freeze <corpus>',
  summary: 'Write a manifest, so that scenarios refuse the corpus if its items change',
  flags: (program) =>
    mappingFlags(program)
      .positional('corpus', { type: 'string', demandOption: true, describe: 'A file of items' })
      .option('out', { ...TEXT, defaultDescription: 'CORPUS.manifest.json', describe: 'A new file for the manifest' })
      .option('cache', CACHE_FLAG)
      .option('json', JSON_FLAG)
      .example('$0 corpus freeze attacks.jsonl', 'Freeze a corpus'),
  async action(flags) {
    if (isPipe(flags.corpus) && flags.out === undefined) {
      throw new InputError(
        'a pipe has no place beside it for a manifest. Name one with --out, or import the items first.',
      );
    }
    const mapping = mappingOf(flags);
    const holdout: Item[] = [];
    const onItem = (item: Item): void => void (item.split === 'holdout' && holdout.push(item));
    const corpus = await openCorpus(flags.corpus, { ...mapping, onItem });
    const warnings = [...corpus.warnings, ...(await publicHoldoutWarnings(flags.corpus, holdout, flags.cache))];
    printReading({ readings: corpus.readings, warnings });
    const { proof, sentence } = proofOf(corpus.index, 'It');
    const beside = manifestBeside(flags.corpus);
    const out = flags.out ?? beside;
    printResult(flags.json, { out, ...freezeCorpus(corpus, mapping, out), proof, warnings }, [
      `Froze ${describeCounts(corpus.census)} in ${out}.`,
      sentence,
      out === beside
        ? 'Every use of the corpus is now checked against it. Keep the two files together.'
        : "Name it as the workload's manifest in a scenario to have it checked.",
    ]);
    return undefined;
  },
});
