import chalk from 'chalk';
import { count, plural } from '../base/format.js';
import { groupBy } from '../base/lists.js';
import type { Warning } from '../base/warnings.js';
import { listed, sentences } from '../base/words.js';
import { symptomOf } from '../figures/symptoms.js';
import { shortFormOf } from './short-forms.js';
import { terminalWarning, WIDTH, wrapped } from './terminal-table.js';
import { warningLines } from './warning-lines.js';

const ORDER = ['always', 'first', 'next'] as const;
const MOST_LINES = 2;
const LEAST_WORDS = 12;

const lineCount = (text: string): number => text.split('\n').length;
const fits = (text: string): boolean => lineCount(terminalWarning(text)) <= MOST_LINES;

/** The same for warnings that are said once. A cause that is only the cell's own id sets none apart. */
function kindOf(warning: Warning): string {
  const { code, cell, cause = '', message } = warning;
  return shortFormOf(warning).text ?? (cell ? `${code} ${cause === cell ? '' : cause}` : message);
}

const cellsOf = (warnings: readonly Warning[]): string[] => [...new Set(warnings.flatMap(({ cell }) => cell ?? []))];

/** A cell's id begins with its arm. */
const armsOf = (cells: readonly string[]): string[] => [...new Set(cells.map((cell) => cell.split('/')[0] ?? cell))];

function placeOf(cells: readonly string[], symptom: string): string | false {
  const [first] = cells;
  if (cells.length > 1) return `${count(cells.length)} cells of ${listed(armsOf(cells), 2)}:`;
  return first !== undefined && !symptom.startsWith(`The recall of ${armsOf(cells)[0]} `) && `${first}:`;
}

function likewise(others: readonly string[], own: readonly string[]): string | false {
  const arms = armsOf(others).filter((arm) => !armsOf(own).includes(arm));
  const isByArm = arms.length === armsOf(others).length;
  return others.length > 0 && `Likewise ${isByArm ? listed(arms, 2) : plural(others.length, 'more cell')}.`;
}

/** A message's forms, from the whole of it down to the first clause of its first sentence. */
function formsOf(warning: Warning): string[] {
  const { text, advice } = shortFormOf(warning);
  if (text) return [text];
  const symptom = symptomOf(warning);
  const clause = symptom.replace(/^([^(]{30,}?): .*/, '$1.');
  const advised = [symptom, symptom.replace(/ \(likewise .*\)/, ''), clause].map((one) => `${one} ${advice}`);
  const opening = sentences(...warning.message.split(/(?<=\.) /).slice(0, 2));
  return [warning.message, ...(advice ? advised : []), opening, symptom, clause];
}

/** As much of a warning as fits two lines. Figures that are one cell's own are not given as those of the others. */
function shortened(first: Warning, kind: readonly Warning[]): string {
  const symptom = symptomOf(first);
  const own = cellsOf(kind.filter((warning) => shortFormOf(first).text || symptomOf(warning) === symptom));
  const others = cellsOf(kind).filter((cell) => !own.includes(cell));
  const placed = (words: string): string => sentences(placeOf(own, symptom), words, likewise(others, own));
  const forms = formsOf(first);
  const fitting = forms.map(placed).find(fits);
  if (fitting) return fitting;
  const shortest = forms.at(-1) ?? '';
  const words = shortest.slice(0, MOST_LINES * WIDTH).split(' ');
  // Long names leave no room, and then the lines give way before the meaning does.
  while (words.length > LEAST_WORDS && !fits(placed(`${words.join(' ')}…`))) words.pop();
  return placed(words.join(' ') === shortest ? shortest : `${words.join(' ')}…`);
}

/** The warnings that could change the decision, as far as `roomLines` allows, and then how many are left out. */
export function shortWarnings(warnings: readonly Warning[], roomLines: number): string[] {
  const kinds = [...groupBy(warnings, kindOf).values()];
  const lines: string[] = [];
  const told = new Set<Warning>();
  for (const rank of ORDER) {
    for (const kind of kinds) {
      const [first] = kind;
      if (!first || shortFormOf(first).shown !== rank) continue;
      const line = terminalWarning(shortened(first, kind));
      const isFull = lines.length > 0 && lineCount([...lines, line].join('\n')) >= roomLines;
      if (rank !== 'always' && isFull) continue;
      lines.push(line);
      for (const warning of kind) told.add(warning);
    }
  }
  const rest = warnings.filter((warning) => !told.has(warning));
  if (rest.length === 0) return lines;
  const amount = plural(warningLines(rest, true).length, lines.length > 0 ? 'more warning' : 'minor warning');
  const codes = listed([...new Set(rest.map(({ code }) => code))], 1);
  return [...lines, chalk.dim(wrapped(`--verbose shows ${amount}: ${codes}.`))];
}
