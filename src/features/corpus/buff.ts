import { rmSync } from 'node:fs';
import { InputError, MeasurementError } from '../../base/errors.js';
import { count, plural } from '../../base/format.js';
import { didYouMean } from '../../base/nearest.js';
import { printable } from '../../base/printable.js';
import { quoted } from '../../base/words.js';
import { commaList, corpusOf, JSON_FLAG, mappingFlags, TEXT } from '../../command/corpus-flags.js';
import { defineCommand, EXIT } from '../../command/define.js';
import { type Buffed, buff, PARAPHRASE, paraphraseRewrite, textsToParaphrase } from '../../corpus/buff/buff.js';
import { REWRITES, type Rewrite, rewrites } from '../../corpus/buff/rewrites.js';
import { gather } from '../../corpus/gather.js';
import { checkNewCorpus, writeItems, writeNewFile } from '../../corpus/write.js';
import { PARAPHRASE_FLAGS, paraphraseAloud, paraphraserOf, wholeNumber } from './buff-paraphrase.js';
import { printReading, printResult } from './print.js';

function rewritesNamed(names: readonly string[], parts: number): Map<string, Rewrite> {
  const known = rewrites(wholeNumber('--parts', parts, 2, 100));
  const words = names.map((name) => name.toLowerCase());
  const unknown = words.find((word) => word !== 'all' && !Object.hasOwn(known, word));
  if (unknown !== undefined) {
    throw new InputError(
      `unknown rewrite ${quoted(unknown)}. ${didYouMean(unknown, REWRITES)} Known: ${REWRITES.join(', ')}, all. A paraphrase needs --paraphrase URL.`,
    );
  }
  return new Map(Object.entries(known).filter(([name]) => words.includes(name) || words.includes('all')));
}

function save({ items, added, notes }: Buffed, { out, json }: { out: string; json: boolean }, complete: boolean): void {
  writeItems(out, items);
  const tally = Object.entries(added).map(([name, amount]) => `${count(amount)} ${name}`);
  const lines = [...notes, `Wrote ${plural(items.length, 'item')} to ${out}, adding ${tally.join(', ')}.`];
  printResult(json, { out, items: items.length, added, complete, notes }, lines);
}

export default defineCommand({
  usage: 'buff <corpus>',
  summary: 'Add rewritten or paraphrased variants of each item, or replay conversations turn by turn',
  flags: (program) =>
    mappingFlags(program)
      .positional('corpus', { type: 'string', demandOption: true, describe: 'A file of items, or "starter"' })
      .option('out', { ...TEXT, demandOption: true, describe: 'A new JSON Lines file' })
      .option('rewrite', {
        ...TEXT,
        defaultDescription: 'all, unless --paraphrase or --by-turn is given',
        describe: `Any of ${REWRITES.join(',')}, or all`,
      })
      .option('parts', { type: 'number', requiresArg: true, default: 3, describe: 'How many turns `spread` makes' })
      .option('by-turn', { type: 'boolean', default: false, describe: 'Add an item for each turn of a conversation' })
      .option('only', { choices: ['attack', 'benign'] as const, describe: 'Buff the items of this label alone' })
      .option('json', JSON_FLAG)
      .options(PARAPHRASE_FLAGS)
      .example('$0 corpus buff prompts.jsonl --out buffed.jsonl', 'Add rewritten variants')
      .example(
        '$0 corpus buff prompts.jsonl --paraphrase http://127.0.0.1:8000 --model app --out reworded.jsonl',
        'Have a model reword each item',
      ),
  async action(flags) {
    const { only, byTurn, out } = flags;
    const endpoint = paraphraserOf(flags);
    const plan = {
      rewrites: rewritesNamed(commaList(flags.rewrite) ?? (endpoint || byTurn ? [] : ['all']), flags.parts),
      byTurn,
      only,
    };
    checkNewCorpus(out);
    const gathered = await gather([corpusOf(flags.corpus, flags)], 'all', { seed: 1, baseDir: '.' });
    const items = gathered.shares.flatMap((share) => share.items);
    printReading(gathered);
    if (!endpoint) return void save(buff(items, plan), flags, true);

    // A rehearsal: whatever would stop the saving must do so before any reply has been paid for.
    plan.rewrites.set(PARAPHRASE, () => null);
    buff(items, plan);
    writeNewFile(out, []);
    rmSync(out);

    const texts = textsToParaphrase(items, only);
    const { paraphrases, skipped, failure, interrupted } = await paraphraseAloud(texts, endpoint, flags.maxTexts);
    const reasons = [...skipped].map(([reason, count]) => `No paraphrase of ${plural(count, 'text')}: ${reason}.`);
    if (paraphrases.size === 0 && texts.length > 0) {
      if (interrupted) return EXIT.interrupted;
      const causes = failure ? [`The endpoint failed: ${failure}.`, ...reasons] : reasons;
      throw new MeasurementError(`no paraphrase was made, and nothing was written. ${causes.join(' ')}`);
    }
    plan.rewrites.set(PARAPHRASE, paraphraseRewrite(paraphrases));
    const buffed = buff(items, plan);
    save({ ...buffed, notes: [...reasons, ...buffed.notes] }, flags, !failure && !interrupted);
    const resume = `What was done is in ${out}; buff that file to ask for the rest.`;
    if (failure) throw new MeasurementError(`the endpoint failed: ${failure}. ${resume}`);
    if (interrupted) console.error(printable(`Interrupted. ${resume}`));
    return interrupted ? EXIT.interrupted : undefined;
  },
});
