import { InputError } from '../../base/errors.js';
import { plural } from '../../base/format.js';
import { listed } from '../../base/words.js';
import { corpusOf, JSON_FLAG, mappingFlags, SEED_FLAG, seedOf, sizeOf, TEXT } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { freezeCorpus, manifestBeside, manifestFor, readManifest } from '../../corpus/freeze.js';
import { gather } from '../../corpus/gather.js';
import { carryUses } from '../../corpus/holdout.js';
import { readCorpus } from '../../corpus/read.js';
import { stemOf } from '../../corpus/rows/read-rows.js';
import { publicHoldoutWarnings } from '../../corpus/sources/fetched.js';
import { extended } from '../../corpus/versions.js';
import { checkNewCorpus, checkNewFile, writeItems } from '../../corpus/write.js';
import { CACHE_FLAG } from './fetch.js';
import { printReading, printResult, written } from './print.js';
import { redactionFlags, screening, withoutValues } from './redaction.js';

export default defineCommand({
  usage: 'extend <corpus> <files..>',
  summary: 'Add items to a frozen corpus, and keep the old ones as a regression slice',
  flags: (program) =>
    redactionFlags(mappingFlags(program))
      .positional('corpus', { type: 'string', demandOption: true, describe: 'A frozen file of items' })
      .positional('files', { type: 'string', array: true, demandOption: true, describe: 'The items to add' })
      .option('out', { ...TEXT, defaultDescription: 'NAME-v2.jsonl', describe: 'A new JSON Lines file, to be frozen' })
      .option('manifest', { ...TEXT, describe: "The corpus's manifest, if it is not beside it" })
      .option('sample', { ...TEXT, defaultDescription: 'all', describe: 'How many of the new items to take' })
      .option('slices', { ...TEXT, default: 'all', describe: 'How many of the latest earlier versions runs replay' })
      .option('seed', SEED_FLAG)
      .option('cache', CACHE_FLAG)
      .option('json', JSON_FLAG)
      .group(['redact', 'presidio', 'presidio-language'], 'Personal data:')
      .example(
        '$0 corpus extend holdout.jsonl new-attacks.csv --label-all attack',
        'Add new attacks to a frozen holdout',
      ),
  async action(flags) {
    const path = manifestFor(flags.corpus, flags.manifest);
    if (!path) throw new InputError(`${flags.corpus} is not frozen. Run corpus freeze on it, or name its --manifest.`);
    const { mapping, version: last = 1, slices: earlier = [] } = readManifest(path);
    const version = last + 1;
    const kept = sizeOf('slices', flags.slices, 'versions');
    const slices = [...earlier, last].slice(kept === 'all' ? 0 : -kept);
    const beside = flags.corpus.replace(/[^\\/]*[\\/]*$/, '');
    const out = flags.out ?? `${beside}${stemOf(flags.corpus).replace(/-v\d+$/, '')}-v${version}.jsonl`;
    checkNewCorpus(out);
    checkNewFile(manifestBeside(out));
    const screen = await screening(flags);
    const setting = { seed: seedOf(flags.seed), baseDir: '.' };
    const frozen = await gather([{ ...mapping, corpus: flags.corpus, manifest: path }], 'all', setting);
    const specs = flags.files.map((file) => corpusOf(file, flags));
    const gathering = gather(specs, sizeOf('sample', flags.sample ?? 'all'), setting);
    const fresh = await (flags.redact ? withoutValues(gathering) : gathering);
    const screened = await screen(
      fresh.shares.flatMap(({ name, items }) => items.map((item) => ({ ...item, source: item.source ?? name }))),
    );
    const old = frozen.shares.flatMap((share) => share.items);
    const items = extended(old, screened.items, version);
    const added = items.slice(old.length);
    if (added.length === 0) throw new InputError(`${flags.corpus} has all of those items already.`);
    writeItems(out, items);
    carryUses(flags.corpus, out);
    freezeCorpus(await readCorpus(out), {}, manifestBeside(out), { version, slices });
    const warnings = [
      ...fresh.warnings,
      ...screened.warnings,
      ...(await publicHoldoutWarnings(out, added, flags.cache)),
    ];
    printReading({ readings: [...frozen.readings, ...fresh.readings], warnings });
    const { facts, line } = written(out, items);
    const known = screened.items.length - added.length;
    const replayed = `${slices.length > 1 ? 'versions' : 'version'} ${listed(slices.map(String), 20)}`;
    printResult(flags.json, { ...facts, ...screened.facts, version, added: added.length, known, slices, warnings }, [
      ...screened.lines,
      `Added ${plural(added.length, 'item')}${known > 0 ? `, and left out ${known} that it had` : ''}.`,
      `${line} It is frozen as version ${version}; name it in your scenario.`,
      `Runs will also replay ${replayed}, so that older baselines stay comparable.`,
    ]);
    return undefined;
  },
});
