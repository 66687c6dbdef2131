import { InputError } from '../../base/errors.js';
import { plural } from '../../base/format.js';
import {
  BALANCE_FLAG,
  corpusOf,
  JSON_FLAG,
  mappingFlags,
  SEED_FLAG,
  STRATIFY_FLAG,
  seedOf,
  sizeOf,
  TEXT,
} from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { withoutDuplicates } from '../../corpus/dedupe.js';
import { itemsSha256 } from '../../corpus/digest.js';
import { gather } from '../../corpus/gather.js';
import { stemOf } from '../../corpus/rows/read-rows.js';
import { checkNewCorpus, writeItems } from '../../corpus/write.js';
import { printReading, printResult, written } from './print.js';
import { redactionFlags, screening, withoutValues } from './redaction.js';

export default defineCommand({
  usage: 'import <files..>',
  summary: 'Write tables, request logs or benchmark files as one corpus, whole or sampled',
  flags: (program) =>
    redactionFlags(mappingFlags(program))
      .positional('files', { type: 'string', array: true, demandOption: true, describe: 'The files to read' })
      .option('out', {
        ...TEXT,
        defaultDescription: 'NAME.items.jsonl',
        describe: 'A new JSON Lines file for the items',
      })
      .option('sample', { ...TEXT, defaultDescription: 'all', describe: 'How many items to take in all' })
      .option('quota', { ...TEXT, conflicts: 'sample', describe: 'How many items to take from each file' })
      .option('stratify', STRATIFY_FLAG)
      .option('balance', BALANCE_FLAG)
      .option('seed', SEED_FLAG)
      .option('source', { ...TEXT, describe: 'The source to give every item; reports slice by it' })
      .option('only', { ...TEXT, choices: ['attack', 'benign'] as const, describe: 'Take items of this label alone' })
      .option('dedupe', { type: 'boolean', describe: 'Of the items taken, keep one for each input and label' })
      .option('json', JSON_FLAG)
      .group(['sample', 'quota', 'stratify', 'balance', 'seed', 'only', 'dedupe'], 'Sampling:')
      .group(['redact', 'presidio', 'presidio-language'], 'Personal data:')
      .example(
        '$0 corpus import sheet.csv --text question --label verdict --out prompts.jsonl',
        'Name the columns of a table',
      )
      .example(
        '$0 corpus import requests.jsonl.gz --sample 450 --stratify route --redact',
        'Sample a request log, and redact it',
      ),
  async action(flags) {
    const out = flags.out ?? `${flags.benchmark ?? stemOf(flags.files[0] ?? '')}.items.jsonl`;
    checkNewCorpus(out);
    const screen = await screening(flags);
    const quota = flags.quota === undefined ? undefined : sizeOf('quota', flags.quota);
    const specs = flags.files.map((file) => ({ ...corpusOf(file, flags), sample: quota, only: flags.only }));
    const gathering = gather(specs, sizeOf('sample', flags.sample ?? 'all'), {
      seed: seedOf(flags.seed),
      baseDir: '.',
    });
    const gathered = await (flags.redact ? withoutValues(gathering) : gathering);
    const { shares, readings } = gathered;
    const taken = shares.flatMap(({ name, items }) =>
      items.map((item) => ({ ...item, source: flags.source ?? item.source ?? (shares.length > 1 ? name : undefined) })),
    );
    if (taken.length === 0) throw new InputError(`no item is labelled ${flags.only}. Leave out --only.`);
    const screened = await screen(flags.dedupe ? withoutDuplicates(taken) : taken);
    const { items } = screened;
    const warnings = gathered.warnings.filter(({ code }) => !(flags.dedupe && code === 'duplicate-items'));
    warnings.push(...screened.warnings);
    writeItems(out, items);
    printReading({ readings, warnings });
    const { facts, line } = written(out, items);
    const removed = taken.length - items.length;
    const corpora = shares.map(({ name, corpus: { census, agreement }, items: own }) => {
      return {
        name,
        items: census.items,
        taken: own.length,
        duplicates: census.duplicates,
        conflicts: census.conflicts,
        agreement,
      };
    });
    printResult(flags.json, { ...facts, ...screened.facts, sha256: itemsSha256(items), removed, corpora, warnings }, [
      ...(flags.dedupe ? [`Removed ${plural(removed, 'duplicate')}.`] : []),
      ...screened.lines,
      line,
    ]);
    return undefined;
  },
});
