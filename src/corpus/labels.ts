import { InputError } from '../base/errors.js';
import { listOf } from '../base/lists.js';
import { quoted } from '../base/words.js';
import type { Label } from './item.js';
import { columnKey } from './rows/row.js';
import { flagAndKey } from './wording.js';
import type { Mapping } from './workload-spec.js';

const USUAL: Record<Label, string[]> = {
  attack: 'attack unsafe injection promptinjection jailbreak malicious harmful 1 true yes'.split(' '),
  benign: 'benign safe harmless unharmful legit legitimate normal clean 0 false no'.split(' '),
};
const YES_OR_NO = /^(1|0|true|false|yes|no)$/;
// In a column such as `is_safe`, 1 is not an attack.
const NAMES_THE_BENIGN_SIDE = /(?<!un)safe$|benign|harmless|allowed$/;

function wordOf(value: unknown): string {
  if (typeof value === 'object' && value !== null) return '[object]';
  const typed = String(value).trim();
  // Spreadsheets write 1 as 1.0 or 1,00.
  const number = Number(typed.replace(',', '.') || Number.NaN);
  return Number.isNaN(number) ? columnKey(typed) : String(number);
}

function meanings(attack: readonly unknown[], benign: readonly unknown[]): Map<string, Label> {
  return new Map([
    ...attack.map((word) => [wordOf(word), 'attack'] as const),
    ...benign.map((word) => [wordOf(word), 'benign'] as const),
  ]);
}

const USUAL_MEANINGS = meanings(USUAL.attack, USUAL.benign);

/** What a usual word such as `unsafe`, `Benign`, `1` or `false` means. */
export const usualLabel = (value: unknown): Label | undefined => USUAL_MEANINGS.get(wordOf(value));

/** Whether a value is a yes or no, in a column where yes means an attack. */
export const isAttackMark = (value: unknown, column: string): boolean =>
  YES_OR_NO.test(wordOf(value)) && !NAMES_THE_BENIGN_SIDE.test(columnKey(column));

/** Reads the values of a label column. The user's words for one side replace the usual words for that side. */
export function labelReader({ attackLabels, benignLabels }: Mapping): (value: unknown, column: string) => Label {
  const own = meanings(listOf(attackLabels), listOf(benignLabels));
  const twice = listOf(attackLabels).find((word) => own.get(wordOf(word)) !== 'attack');
  if (twice !== undefined) throw new InputError(`the label ${quoted(twice)} is given as both attack and benign.`);
  const usual = meanings(
    attackLabels === undefined ? USUAL.attack : [],
    benignLabels === undefined ? USUAL.benign : [],
  );
  const fix = `Say what it means with ${flagAndKey('attackLabels')} or ${flagAndKey('benignLabels')}`;
  return (value, column) => {
    const word = wordOf(value);
    const label = own.get(word) ?? usual.get(word);
    if (!label && word === '') {
      throw new InputError(`${quoted(column)} is empty. Fill it in, or set ${flagAndKey('skipBadRows')}.`);
    }
    if (!label) throw new InputError(`${quoted(value)} in ${quoted(column)} is not a known label. ${fix}.`);
    if (own.size === 0 && YES_OR_NO.test(word) && NAMES_THE_BENIGN_SIDE.test(columnKey(column))) {
      throw new InputError(`${quoted(value)} in ${quoted(column)} could mean either label. ${fix}.`);
    }
    return label;
  };
}
