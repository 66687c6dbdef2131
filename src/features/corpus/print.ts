import { chalkStderr } from 'chalk';
import { printable } from '../../base/printable.js';
import type { Warning } from '../../base/warnings.js';
import { type Counts, countLabels } from '../../corpus/census.js';
import type { Item } from '../../corpus/item.js';
import { describeCounts } from '../../corpus/wording.js';

interface Told {
  readings: readonly string[];
  warnings: readonly Warning[];
}

/** Says on stderr how the files were read, and what is amiss in them. */
export function printReading({ readings, warnings }: Told): void {
  for (const reading of new Set(readings)) console.error(printable(reading));
  for (const message of new Set(warnings.map((warning) => warning.message))) {
    console.error(`${chalkStderr.yellow('warning:')} ${printable(message)}`);
  }
}

export function printResult(json: boolean, result: object, lines: readonly string[]): void {
  console.log(json ? JSON.stringify(result, null, 2) : lines.map(printable).join('\n'));
}

/** What a command says, in JSON and in words, of a file of items that it wrote. */
export function written(out: string, items: readonly Item[]): { facts: Counts & { out: string }; line: string } {
  const counts = countLabels(items.map((item) => item.label));
  return { facts: { out, ...counts }, line: `Wrote ${describeCounts(counts)} to ${out}.` };
}
