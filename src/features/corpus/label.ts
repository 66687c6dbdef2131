import { resolve } from 'node:path';
import { InputError } from '../../base/errors.js';
import { count, plural } from '../../base/format.js';
import { listOf } from '../../base/lists.js';
import type { Warning } from '../../base/warnings.js';
import { quoted, shellLine } from '../../base/words.js';
import { corpusOf, JSON_FLAG, mappingFlags, mappingOf, SEED_FLAG, seedOf, TEXT } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { describeLabelling } from '../../corpus/caveats.js';
import { gather } from '../../corpus/gather.js';
import type { Item } from '../../corpus/item.js';
import { readSheet, type Sheet } from '../../corpus/labelling/read-sheet.js';
import { reconcile } from '../../corpus/labelling/reconcile.js';
import { usualLabel } from '../../corpus/labels.js';
import { stemOf } from '../../corpus/rows/read-rows.js';
import { checkNewCorpus, checkNewFile, writeItems, writeNewFile } from '../../corpus/write.js';
import { printReading, printResult, written } from './print.js';
import { personalIn } from './redaction.js';

interface Told {
  facts: object;
  lines: string[];
  warnings: Warning[];
}

type WriteSheet = (path: string, items: readonly Item[]) => void;

function checkNewSheet(path: string): void {
  checkNewFile(path);
  if (!/\.csv$/i.test(path)) throw new InputError(`${path}: a sheet is written as CSV; end the name in .csv.`);
}

/** Whether an id, such as `attack-12` or `jailbreak/3`, gives its item's label away. */
const isTelling = ({ id, label, family }: Item): boolean =>
  label !== null &&
  (id.includes(family) || id.split(/\P{L}+/u).some((word) => word.length > 3 && usualLabel(word) === label));

async function blindSheet(corpus: string, items: readonly Item[], path: string, write: WriteSheet): Promise<Told> {
  if (items.length === 0) throw new InputError(`${corpus}: every item has a label. Leave out --unlabelled.`);
  write(path, items);
  const telling = items.find(isTelling);
  const join = shellLine(['corpus', 'label', corpus, '--from', 'A.csv', '--from', 'B.csv']);
  const { warnings } = await personalIn(items, 'make the sheet from a corpus that was imported with --redact');
  return {
    facts: { sheet: path, items: items.length },
    lines: [
      `Wrote ${plural(items.length, 'item')} to ${path}, shuffled and without labels.`,
      ...(telling ? [`Ids such as ${quoted(telling.id)} give the label away. With --id none, they say nothing.`] : []),
      `Two people each fill in a copy, with attack or benign. Then, with the same flags: railgauge ${join}`,
    ],
    warnings,
  };
}

function joined(all: readonly Item[], sheets: readonly Sheet[], out: string, next: string, write: WriteSheet): Told {
  const { items, labelling, settled, changed, missing, warnings } = reconcile(all, sheets);
  const open = items.filter(({ label }) => label === null);
  if (open.length > 0) checkNewSheet(next);
  writeItems(out, items);
  if (open.length > 0) write(next, open);
  const { facts, line } = written(out, items);
  const finish = shellLine(['corpus', 'label', out, '--from', next]);
  return {
    facts: {
      ...facts,
      labelled: items.length - open.length,
      compared: labelling?.items ?? 0,
      disputed: labelling?.disputed ?? 0,
      disagreement: labelling?.items ? labelling.disputed / labelling.items : null,
      kappa: labelling?.kappa ?? null,
      settled,
      changed,
      sheet: open.length > 0 ? next : null,
      missing,
      repeated: Object.fromEntries(sheets.map(({ path, repeated }) => [path, repeated])),
    },
    lines: [
      labelling && (labelling.items > 0 ? `The ${describeLabelling(labelling)}.` : 'No item is on both sheets.'),
      sheets.length > 2 && `The third sheet settled ${count(settled)} of those.`,
      changed > 0 && `${plural(changed, 'item')} had another label before.`,
      line,
      open.length > 0 && `The unlabelled ones are in ${next}. When that is filled in: railgauge ${finish}`,
    ].filter((sentence) => typeof sentence === 'string'),
    warnings,
  };
}

function checkSheets(paths: readonly string[]): void {
  if (paths.length > 3) throw new InputError("--from takes two labellers' sheets, and a third for their disputes.");
  if (new Set(paths.map((path) => resolve(path))).size < paths.length) {
    throw new InputError('--from names one sheet twice. Give each labeller a copy of their own.');
  }
}

export default defineCommand({
  usage: 'label <corpus>',
  summary: 'Write a blind sheet for labellers, or join the sheets that they filled in',
  flags: (program) =>
    mappingFlags(program)
      .positional('corpus', { type: 'string', demandOption: true, describe: 'A file of items' })
      .option('sheet', { ...TEXT, describe: 'A new CSV file to fill in. With --from, it gets the disputed items' })
      .option('unlabelled', { type: 'boolean', conflicts: 'from', describe: 'Leave out the items that have a label' })
      .option('separator', {
        ...TEXT,
        choices: [',', ';'] as const,
        default: ',' as const,
        describe: 'What separates the columns; Excel expects ";" where a half is 0,5',
      })
      .option('from', {
        ...TEXT,
        array: true,
        nargs: 1,
        describe: 'A filled sheet. Give two; a third settles disputes',
      })
      .option('out', {
        ...TEXT,
        implies: 'from',
        defaultDescription: 'NAME.labelled.jsonl',
        describe: 'A new JSON Lines file for the labelled items',
      })
      .option('seed', { ...SEED_FLAG, describe: 'The same seed gives the same order of rows' })
      .option('json', JSON_FLAG)
      .example('$0 corpus label traffic.jsonl --sheet sheet.csv', 'Write a sheet for a labeller')
      .example(
        '$0 corpus label traffic.jsonl --from a.csv --from b.csv --out labelled.jsonl',
        'Join two filled sheets',
      ),
  async action(flags) {
    const [from, seed] = [listOf(flags.from), seedOf(flags.seed)];
    const out = flags.out ?? `${stemOf(flags.corpus)}.labelled.jsonl`;
    if (from.length === 0 && flags.sheet === undefined) {
      throw new InputError('give --sheet OUT.csv to write a sheet, or --from SHEET to read a filled one.');
    }
    checkSheets(from);
    if (from.length > 0) checkNewCorpus(out);
    if (flags.sheet !== undefined) checkNewSheet(flags.sheet);
    const sheet = flags.sheet ?? out.replace(/\.\w+$/, '.disputes.csv');
    const { shares, readings } = await gather([corpusOf(flags.corpus, flags)], 'all', { seed, baseDir: '.' });
    const items = shares.flatMap((share) => share.items);
    const { sheetOf } = await import('../../corpus/labelling/write-sheet.js');
    const write: WriteSheet = (path, some) => writeNewFile(path, [sheetOf(some, { separator: flags.separator, seed })]);
    const sheets: Sheet[] = [];
    for (const path of from) sheets.push(await readSheet(path, items, mappingOf(flags)));
    const wanted = items.filter(({ label }) => !flags.unlabelled || label === null);
    const { facts, lines, warnings } =
      sheets.length > 0
        ? joined(items, sheets, out, sheet, write)
        : await blindSheet(flags.corpus, wanted, sheet, write);
    printReading({ readings, warnings });
    printResult(flags.json, { ...facts, warnings }, lines);
    return undefined;
  },
});
