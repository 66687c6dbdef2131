import { InputError } from '../../base/errors.js';
import { JSON_FLAG, mappingFlags, mappingOf, TEXT } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { freezeCorpus, manifestBeside } from '../../corpus/freeze.js';
import { openCorpus } from '../../corpus/read.js';
import { isPipe } from '../../corpus/rows/bytes.js';
import { describeCounts } from '../../corpus/wording.js';
import { printReading, printResult } from './print.js';

export default defineCommand({
  usage: 'freeze <corpus>',
  summary: 'Write a manifest, so that scenarios refuse the corpus if its items change',
  flags: (program) =>
    mappingFlags(program)
      .positional('corpus', { type: 'string', demandOption: true, describe: 'A file of items' })
      .option('out', { ...TEXT, defaultDescription: 'CORPUS.manifest.json', describe: 'A new file for the manifest' })
      .option('json', JSON_FLAG)
      .example('$0 corpus freeze attacks.jsonl', ''),
  async action(flags) {
    if (isPipe(flags.corpus) && flags.out === undefined) {
      throw new InputError(
        'a pipe has no place beside it for a manifest. Name one with --out, or import the items first.',
      );
    }
    const mapping = mappingOf(flags);
    const corpus = await openCorpus(flags.corpus, mapping);
    printReading(corpus);
    const beside = manifestBeside(flags.corpus);
    const out = flags.out ?? beside;
    printResult(flags.json, { out, ...freezeCorpus(corpus, mapping, out) }, [
      `Froze ${describeCounts(corpus.census)} in ${out}.`,
      out === beside
        ? 'Every use of the corpus is now checked against it. Keep the two files together.'
        : "Name it as the workload's manifest in a scenario to have it checked.",
    ]);
    return undefined;
  },
});
