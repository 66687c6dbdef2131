import { JSON_FLAG, mappingFlags, mappingOf, TEXT } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { freezeCorpus, manifestBeside } from '../../corpus/freeze.js';
import { openCorpus } from '../../corpus/read.js';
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
