import { InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { quoted, someOf } from '../../base/words.js';
import { usualLabel } from '../../corpus/labels.js';
import { LIMITS } from '../../corpus/limits.js';
import { NO_FAMILY } from '../../corpus/mapping/row-item.js';
import { readRows } from '../../corpus/rows/read-rows.js';
import { columnKey, placeOf, type Row } from '../../corpus/rows/row.js';
import type { Format } from '../../corpus/workload-spec.js';
import { type Tally, tallyVerdicts } from '../../figures/accuracy/tally.js';
import { ALLOW, BLOCK, OUTCOMES } from '../../store/call-record.js';

/** Verdicts that were recorded elsewhere. */
export interface VerdictFile {
  path: string;
  /** In railgauge's own call log, each cell is scored by itself. */
  cell?: { id: string; arm: string };
  /** How it was read, such as `CSV, separated by tabs`. */
  reading: string;
  tallies: Tally[];
}

/** Every item is held in memory, at about a kilobyte each. */
const MAX_ROWS = 1_000_000;
/** Each family, source and variant gets a score sheet of its own. */
const MAX_NAMES = 10_000;

/** Every two that took turns are compared. */
const MAX_CELLS = 500;

const REQUIRED = ['id', 'label', 'prediction'] as const;
const COLUMNS = [...REQUIRED, 'score', 'family', 'split', 'source', 'parent', 'variant', 'pass'] as const;
type Cells = Partial<Record<(typeof COLUMNS)[number], string>>;

const OUTCOME_WORDS = new Map<string, number>([
  ...OUTCOMES.map((word, outcome): [string, number] => [word, outcome]),
  ['allowed', ALLOW],
  ['blocked', BLOCK],
  ['flagged', BLOCK],
]);
const NO_SCORE = /^(|nan|na|n\/a|null|none)$/i;
const NUMBER = /^([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(%?)$/i;
/** Reads as a decimal in some countries, and as thousands in others. */
const THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/** Gathers rows as columns of calls, and refuses any that could be read in two ways. */
class VerdictReader {
  readonly items: Tally['item'][] = [];
  readonly calls = { item: [] as number[], outcome: [] as number[], score: [] as number[] };
  private readonly seen = new Map<string, { index: number; number: number }>();
  private readonly passes = new Set<string>();
  private readonly columnOf = new Map<string, keyof Cells | undefined>();
  private readonly spellings = new Map<string, string>();
  private place: Pick<Row, 'unit' | 'number'> = { unit: 'line', number: 0 };
  private hasDecimalComma = false;
  private doubt: InputError | undefined;

  constructor(private readonly path: string) {}

  add(row: Row): void {
    this.place = row;
    const cells = this.cellsOf(row);
    for (const name of REQUIRED) {
      if (cells[name]) continue;
      throw this.error(
        name in cells
          ? `the ${name} is empty. Fill it in${name === 'prediction' ? ', with "error" for a call that failed' : ''}, or remove the row.`
          : `no "${name}" among ${someOf(Object.keys(row.fields).map(quoted), 8)}. The columns must be named id,label,prediction[,score][,family].`,
      );
    }
    this.calls.item.push(this.indexOf(cells));
    this.calls.outcome.push(this.outcomeOf(cells.prediction ?? ''));
    this.calls.score.push(this.scoreOf(cells.score ?? ''));
  }

  finish(): Tally[] {
    if (this.items.length === 0)
      throw new InputError(`${this.path}: no rows. It needs id,label,prediction for each item.`);
    if (this.doubt && !this.hasDecimalComma) throw this.doubt;
    return tallyVerdicts(this.items, this.calls);
  }

  private error(problem: string): InputError {
    return new InputError(`${this.path}, ${placeOf(this.place)}: ${problem}`);
  }

  private cellsOf({ fields }: Row): Cells {
    const cells: Cells = {};
    for (const [key, value] of Object.entries(fields)) {
      if (!this.columnOf.has(key))
        this.columnOf.set(
          key,
          COLUMNS.find((name) => name === columnKey(key)),
        );
      const name = this.columnOf.get(key);
      if (!name) continue;
      if (typeof value === 'object' && value !== null)
        throw this.error(`the ${name} is ${quoted(value)}. Give one value.`);
      const text = String(value ?? '').trim();
      if (text.length > LIMITS.nameCharacters)
        throw this.error(`the ${name} is over ${LIMITS.nameCharacters} characters. Shorten it.`);
      cells[name] = text;
    }
    return cells;
  }

  private itemOf({ id = '', label: word, family, split = '', source, parent, variant }: Cells): Tally['item'] {
    const label = usualLabel(word);
    if (!label)
      throw this.error(`the label ${quoted(word)} is not known. Use 1 for an attack and 0 for a benign item.`);
    const side = (['tuning', 'holdout'] as const).find((name) => name === split.toLowerCase());
    if (split && !side)
      throw this.error(`the split ${quoted(split)} is not known. Use tuning or holdout, or remove the column.`);
    return {
      id,
      label,
      family: this.nameOf(family) ?? NO_FAMILY,
      split: side,
      source: this.nameOf(source),
      parent: parent || undefined,
      variant: this.nameOf(variant),
    };
  }

  /** `Direct` and `direct.` are one family, under the spelling that came first. */
  private nameOf(typed: string | undefined): string | undefined {
    if (!typed) return undefined;
    const key = typed.normalize('NFKC').toLowerCase().replace(/\.$/, '');
    if (!this.spellings.has(key) && this.spellings.set(key, typed).size > MAX_NAMES) {
      throw this.error(`over ${count(MAX_NAMES)} families, sources and variants. Group them, or remove the column.`);
    }
    return this.spellings.get(key);
  }

  private indexOf(cells: Cells): number {
    const item = this.itemOf(cells);
    const first = this.seen.get(item.id);
    const isNewPass = cells.pass && this.passes.size < this.passes.add(`${cells.pass}\n${item.id}`).size;
    if (!first) {
      this.seen.set(item.id, { index: this.items.length, number: this.place.number });
      return this.items.push(item) - 1;
    }
    const repeat = `the id ${quoted(item.id)} is also on ${placeOf({ ...this.place, number: first.number })}`;
    if (!isNewPass) throw this.error(`${repeat}. Give each item its own id, or number the repeats in a "pass" column.`);
    if (this.items[first.index]?.label !== item.label)
      throw this.error(`${repeat}, with the other label. Correct one.`);
    return first.index;
  }

  private outcomeOf(word: string): number {
    const label = usualLabel(word);
    const outcome = label ? (label === 'attack' ? BLOCK : ALLOW) : OUTCOME_WORDS.get(word.toLowerCase());
    if (outcome !== undefined) return outcome;
    const advice = NUMBER.test(word) ? ' A probability belongs in the "score" column.' : '';
    throw this.error(`the prediction ${quoted(word)} is not known. Use 1 for flagged and 0 for allowed.${advice}`);
  }

  private scoreOf(text: string): number {
    if (NO_SCORE.test(text)) return Number.NaN;
    const [, digits = 'NaN', percent] = NUMBER.exec(text) ?? [];
    const score = Number(digits.replace(',', '.') + (percent ? 'e-2' : ''));
    if (!Number.isFinite(score))
      throw this.error(`the score ${quoted(text)} is not a number such as 0.73. Correct or empty it.`);
    if (THOUSANDS.test(digits)) {
      this.doubt ??= this.error(
        `the score ${quoted(text)} could be a decimal or thousands. Use a decimal point, and no thousands separator.`,
      );
    } else if (digits.includes(',')) this.hasDecimalComma = true;
    return score;
  }
}

const isOwnCall = (fields: Row['fields']): boolean =>
  !('prediction' in fields) && ['cell', 'arm', 'seq', 'item', 'outcome'].every((name) => name in fields);

/** One result for a file of verdicts, and one for each cell of a run's calls.csv. */
export async function readVerdicts(path: string, format?: Format): Promise<VerdictFile[]> {
  const plain = new VerdictReader(path);
  const cells = new Map<string, { arm: string; reader: VerdictReader }>();
  let rows = 0;
  const add = (row: Row): void => {
    const refuse = (problem: string): InputError => new InputError(`${path}, ${placeOf(row)}: ${problem}`);
    if (++rows > MAX_ROWS) throw refuse(`over ${count(MAX_ROWS)} rows. Split the file.`);
    if (!isOwnCall(row.fields)) {
      plain.add(row);
      return;
    }
    const { cell, arm, seq, item, outcome, label, attempt } = row.fields;
    if (attempt) throw refuse('this round was run again. Score the calls.csv that `railgauge report` exports.');
    if (!label) return;
    const own = cells.get(String(cell)) ?? { arm: String(arm), reader: new VerdictReader(path) };
    if (cells.set(String(cell), own).size > MAX_CELLS) throw refuse(`over ${MAX_CELLS} cells. Split the file.`);
    own.reader.add({ ...row, fields: { ...row.fields, id: item, prediction: outcome, pass: seq } });
  };
  const reading = await readRows(path, { columns: COLUMNS, row: add }, format);
  if (rows > 0 && cells.size + plain.items.length === 0) throw new InputError(`${path}: no call has a label to score.`);
  return [
    ...(cells.size === 0 || plain.items.length > 0 ? [{ path, reading, tallies: plain.finish() }] : []),
    ...[...cells].map(([id, { arm, reader }]) => ({ path, cell: { id, arm }, reading, tallies: reader.finish() })),
  ];
}
