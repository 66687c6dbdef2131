import { count, plural } from '../../base/format.js';
import { corpusOf, JSON_FLAG, mappingFlags, TEXT } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import type { Census } from '../../corpus/census.js';
import { openNamed } from '../../corpus/gather.js';
import { describeCounts } from '../../corpus/wording.js';
import { writeNewFile } from '../../corpus/write.js';
import { printReading, printResult } from './print.js';

const FAMILIES_SHOWN = 40;

function familyLines({ families, unlabelled }: Census): string[] {
  const columns = unlabelled > 0 ? (['attack', 'benign', 'unlabelled'] as const) : (['attack', 'benign'] as const);
  const line = (cells: readonly string[], family: string): string =>
    `${cells.map((cell) => cell.padStart(11)).join('')}  ${family}`;
  const rows = [...families].slice(0, FAMILIES_SHOWN).map(([family, counts]) =>
    line(
      columns.map((column) => count(counts[column])),
      family,
    ),
  );
  const more = families.size - rows.length;
  return [line(columns, 'family'), ...rows, ...(more > 0 ? [`… and ${count(more)} more; --json has them all.`] : [])];
}

export default defineCommand({
  usage: 'inspect <corpus>',
  summary: 'Show how a file is read, and count its items, duplicates and conflicting labels',
  flags: (program) =>
    mappingFlags(program)
      .positional('corpus', { type: 'string', demandOption: true, describe: 'A file of items, or "starter"' })
      .option('out', { ...TEXT, describe: 'A new file for the result, as JSON' })
      .option('json', JSON_FLAG)
      .example('$0 corpus inspect prompts.csv', '')
      .example('$0 corpus inspect reviewed.csv --label first --second-label second', ''),
  async action(flags) {
    const corpus = await openNamed(corpusOf(flags.corpus, flags), '.');
    printReading(corpus);
    const { census, sha256, agreement } = corpus;
    const families = Object.fromEntries([...census.families].map(([family, counts]) => [family, counts.items]));
    const { items, attack, benign } = census;
    const result = { items, attack, benign, families, sha256, ...(agreement && { agreement }) };
    if (flags.out !== undefined) writeNewFile(flags.out, [`${JSON.stringify(result, null, 2)}\n`]);
    printResult(flags.json, result, [
      `${describeCounts(census)} in ${plural(census.families.size, 'family', 'families')}`,
      '',
      ...familyLines(census),
      '',
      `Duplicates: ${count(census.duplicates)}. Inputs with opposite labels: ${count(census.conflicts)}.`,
      `sha256 of the items: ${sha256}`,
    ]);
    return undefined;
  },
});
