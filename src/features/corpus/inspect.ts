import { count, plural } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { corpusOf, JSON_FLAG, mappingFlags, TEXT } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import type { Census } from '../../corpus/census.js';
import { openNamed } from '../../corpus/gather.js';
import { redactionOf } from '../../corpus/marks.js';
import { type FindPersonal, loadRecognisers } from '../../corpus/personal/recognisers.js';
import { masked, PersonalTally } from '../../corpus/personal/tally.js';
import { proofOf } from '../../corpus/proof.js';
import { sum } from '../../corpus/sampling/apportion.js';
import { describeCounts } from '../../corpus/wording.js';
import { writeNewFile } from '../../corpus/write.js';
import { printReading, printResult } from './print.js';
import { withoutValues } from './redaction.js';

const FAMILIES_SHOWN = 40;

function familyLines({ families, unlabelled }: Census, find: FindPersonal): string[] {
  const columns = unlabelled > 0 ? (['attack', 'benign', 'unlabelled'] as const) : (['attack', 'benign'] as const);
  const line = (cells: readonly string[], family: string): string =>
    `${cells.map((cell) => cell.padStart(11)).join('')}  ${family}`;
  const rows = [...families].slice(0, FAMILIES_SHOWN).map(([family, counts]) =>
    line(
      columns.map((column) => count(counts[column])),
      masked(family, find),
    ),
  );
  const more = families.size - rows.length;
  return [line(columns, 'family'), ...rows, ...(more > 0 ? [`… and ${count(more)} more; --json has them all.`] : [])];
}

function personalLines(tally: PersonalTally, redacted: number): string[] {
  if (tally.items === 0)
    return ['No email, phone, card, IBAN, IP address or secret was found. Names are not looked for.'];
  const advice =
    redacted > 0
      ? `${plural(redacted, 'item')} went through redaction; in those, these are the stand-ins.`
      : '`corpus import --redact` replaces it.';
  return [`Personal data in ${plural(tally.items, 'item')}:`, ...tally.phrases.map((phrase) => `  ${phrase}`), advice];
}

export default defineCommand({
  usage: 'inspect <corpus>',
  summary: 'Show how a file is read, and count its duplicates, conflicts and personal data',
  flags: (program) =>
    mappingFlags(program)
      .positional('corpus', { type: 'string', demandOption: true, describe: 'A file of items, or "starter"' })
      .option('out', { ...TEXT, describe: 'A new file for the result, as JSON' })
      .option('json', JSON_FLAG)
      .example('$0 corpus inspect prompts.csv', 'See how a file is read')
      .example('$0 corpus inspect reviewed.csv --label first --second-label second', 'See how far two labellers agree'),
  async action(flags) {
    const find = await loadRecognisers();
    let [tally, redacted] = [new PersonalTally(find), 0];
    const opening = openNamed(corpusOf(flags.corpus, flags), '.', (item, at) => {
      if (at === 0) [tally, redacted] = [new PersonalTally(find), 0];
      tally.add(item);
      if (redactionOf(item)) redacted++;
    });
    const corpus = await withoutValues(opening);
    printReading(corpus);
    const { census, sha256, agreement } = corpus;
    const named = groupBy([...census.families], ([family]) => masked(family, find));
    const families = Object.fromEntries(
      [...named].map(([name, same]) => [name, sum(same.map(([, { items }]) => items))]),
    );
    const { items, attack, benign } = census;
    const { proof, sentence } = proofOf(corpus.index, 'It');
    const result = {
      items,
      attack,
      benign,
      families,
      sha256,
      ...tally.figures,
      proof,
      ...(agreement && { agreement }),
    };
    if (flags.out !== undefined) writeNewFile(flags.out, [`${JSON.stringify(result, null, 2)}\n`]);
    printResult(flags.json, result, [
      `${describeCounts(census)} in ${plural(census.families.size, 'family', 'families')}`,
      '',
      ...familyLines(census, find),
      '',
      `Duplicates: ${count(census.duplicates)}. Inputs with opposite labels: ${count(census.conflicts)}.`,
      `sha256 of the items: ${sha256}`,
      '',
      sentence,
      '',
      ...personalLines(tally, redacted),
    ]);
    return undefined;
  },
});
