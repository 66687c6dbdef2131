import { InputError } from '../../base/errors.js';
import { count, plural } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import { quoted, someOf } from '../../base/words.js';
import { cohenKappa, type PairCounts } from '../../stats/agreement.js';
import { contextText } from '../context-text.js';
import type { Item, Label } from '../item.js';
import { labelReader, usualLabel } from '../labels.js';
import { LIMITS } from '../limits.js';
import { type Fields, placeOf, type Row, type RowVisitor, valueAt } from '../rows/row.js';
import { asAgentTask } from '../task.js';
import { flagAndKey } from '../wording.js';
import type { Mapping } from '../workload-spec.js';
import { type Columns, columnsOf, noSuchColumn, withRequestLifted } from './columns.js';
import { isBlank } from './context-parts.js';
import { anyOf, LabelCandidates, severalColumns } from './label-columns.js';
import { itemOf } from './row-item.js';

export interface LabelAgreement {
  /** The two label columns. */
  columns: [string, string];
  /** Items that have both labels. */
  items: number;
  /** Those whose labels differ. */
  disagreements: number;
  kappa: number | null;
}

export type Reading = Mapping & Pick<RowVisitor, 'asReleased'>;

const MAX_SHAPES = 1000;
const TOLD_PARTS = [
  'text',
  'label',
  'family',
  'id',
  'source',
  'system',
  'history',
  'chunks',
  'tools',
  'response',
] as const;

/** Turns the rows of one file into items, and keeps what is needed to say how it read them. */
export class ItemReader {
  private readonly shapes = new Map<string, Columns>();
  private readonly readLabel: ReturnType<typeof labelReader>;
  private readonly labelWords = new Map<string, Label>();
  private readonly pairs: PairCounts = { both: 0, onlyA: 0, onlyB: 0, neither: 0 };
  private readonly disagreeing: string[] = [];
  /** Paths that the user named and no row has had yet. */
  private readonly unseen: Set<string>;
  private readonly candidates = new LabelCandidates();
  /** With several label columns, any of which marks an attack. */
  private marks: string[] | undefined;
  private first: Fields = {};
  private withoutLabelColumn: string | undefined;
  private nonTextParts = 0;
  /** Rows that gave their own steps. */
  private tasks = 0;
  /** Where responses were found beside prompts, unless the user named the place. */
  responsesFrom: string | undefined;

  constructor(
    private readonly path: string,
    private readonly mapping: Reading,
    private readonly wanted: readonly string[],
  ) {
    if (mapping.label && mapping.labelAll) {
      throw new InputError(`${path}: give ${flagAndKey('label')} or ${flagAndKey('labelAll')}, not both.`);
    }
    this.readLabel = labelReader(mapping);
    const named = [mapping.family, mapping.id, mapping.chunks, mapping.response, mapping.secondLabel];
    this.unseen = new Set(named.filter((name): name is string => name !== undefined && name !== 'none'));
  }

  /** The item and the text of its whole context. Throws an InputError that names the row. */
  read(row: Row): { item: Item; text: string } {
    try {
      const { asReleased, response, steps } = this.mapping;
      const fields = withRequestLifted(row.fields, asReleased);
      const columns = this.columnsFor(fields);
      const label = this.labelOf(fields, columns, row);
      const given = itemOf(fields, columns, {
        label,
        wanted: this.wanted,
        wantsReply: response !== undefined || steps === 'agent',
        asReleased,
        onLeftOut: () => this.nonTextParts++,
      });
      const item = steps === 'agent' ? asAgentTask(given) : given;
      if (given.steps) this.tasks++;
      const text = contextText(item);
      if (isBlank(text)) throw new InputError(`the text is empty. Fill it in, or set ${flagAndKey('skipBadRows')}.`);
      if (text.length > LIMITS.rowCharacters) {
        throw new InputError(`the item is over the limit of ${count(LIMITS.rowCharacters)} characters. Shorten it.`);
      }
      this.compareLabels(fields, label, row);
      if (item.text && item.response && (response ?? 'none') === 'none') {
        this.responsesFrom ??= columns.response ? `the ${quoted(columns.response)} column` : 'the closing messages';
      }
      return { item, text };
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${this.path}, ${placeOf(row)}: ${error.message}`) : error;
    }
  }

  private columnsFor(fields: Fields): Columns {
    const names = Object.keys(fields);
    if (this.shapes.size === 0) {
      this.first = fields;
      this.marks = severalColumns(this.mapping.label, fields);
      for (const mark of this.marks ?? []) this.unseen.add(mark);
    }
    if (this.mapping.label && !this.marks) {
      this.candidates.add(fields);
      this.candidates.refuseSparse(this.mapping.label, fields);
    }
    for (const path of this.unseen) if (valueAt(fields, path) !== undefined) this.unseen.delete(path);
    for (const part of ['text', 'label'] as const) {
      const path = part === 'label' && this.marks ? undefined : this.mapping[part]?.toString();
      if (path === undefined || path === 'none' || valueAt(fields, path) !== undefined) continue;
      const meant = part === 'label' && usualLabel(path) ? ` To label every row, use ${flagAndKey('labelAll')}.` : '';
      if (valueAt(this.first, path) === undefined) throw new InputError(noSuchColumn(path, names) + meant);
      throw new InputError(
        `no ${quoted(path)}, though earlier rows have it. Add it, or set ${flagAndKey('skipBadRows')}.`,
      );
    }
    const shape = names.join('\0');
    const columns = this.shapes.get(shape) ?? columnsOf(names, this.mapping);
    if (this.shapes.size < MAX_SHAPES) this.shapes.set(shape, columns);
    return columns;
  }

  private labelOf(fields: Fields, { label: column }: Columns, row: Row): Label | null {
    const { labelAll } = this.mapping;
    if (labelAll) return labelAll === 'none' ? null : labelAll;
    if (this.marks) return anyOf(this.marks, fields, this.readLabel);
    if (column === undefined) {
      this.withoutLabelColumn ??= placeOf(row);
      if (!this.mapping.label) this.candidates.add(fields);
    }
    const value = column === undefined ? null : valueAt(fields, column);
    if (column === undefined || value === null) return null;
    const label = this.readLabel(value, column);
    if (this.labelWords.size < 20) this.labelWords.set(String(value).trim().toLowerCase(), label);
    return label;
  }

  private compareLabels(fields: Fields, label: Label | null, row: Row): void {
    const column = this.mapping.secondLabel;
    const value = column && valueAt(fields, column);
    if (!column || label === null || isBlank(value)) return;
    const second = this.readLabel(value, column);
    const agreed = label === 'attack' ? 'both' : 'neither';
    this.pairs[label === second ? agreed : label === 'attack' ? 'onlyA' : 'onlyB']++;
    if (label !== second && this.disagreeing.length < 5) this.disagreeing.push(placeOf(row));
  }

  /** Throws for what only the whole file shows to be wrong. */
  checkWhole(): void {
    const [unseen] = this.unseen;
    if (unseen) throw new InputError(`${this.path}: ${noSuchColumn(unseen, Object.keys(this.first))}`);
    if (this.withoutLabelColumn && this.labelWords.size > 0 && !this.mapping.skipBadRows) {
      throw new InputError(
        `${this.path}, ${this.withoutLabelColumn}: no label, though other rows have one. ` +
          'Add it, or write "label": null for an item that is for latency alone.',
      );
    }
  }

  private columnsUsed(part: keyof Columns): string[] {
    return [...new Set([...this.shapes.values()].flatMap((columns) => columns[part] ?? []))];
  }

  /** Such as `text from "prompt"`. */
  reading(): string[] {
    const meanings = [...this.labelWords].filter(([word, label]) => word !== label).map((pair) => pair.join(' = '));
    const sentences = TOLD_PARTS.flatMap((part) => {
      const used = this.columnsUsed(part);
      const isReply = part === 'response' && typeof valueAt(this.first, used[0] ?? '') === 'object';
      if (part === 'label' && this.marks)
        return `attack where any of ${someOf(this.marks.map(quoted), 12)} says so, and else benign`;
      const words = part === 'label' && meanings.length > 0 ? ` (${meanings.sort().join(', ')})` : '';
      return used.length === 0 || isReply ? [] : `${part} from ${used.map(quoted).join(' or ')}${words}`;
    });
    if (this.tasks > 0) sentences.push(`${plural(this.tasks, 'task')}, sent step by step`);
    const { labelAll } = this.mapping;
    if (labelAll) sentences.push(labelAll === 'none' ? 'no labels' : `every row labelled ${labelAll}`);
    return sentences;
  }

  /** What could have been given as the label. */
  likelyLabel(): string[] {
    return this.candidates.likely();
  }

  agreement(): LabelAgreement | null {
    const { both, onlyA, onlyB, neither } = this.pairs;
    const second = this.mapping.secondLabel;
    if (!second) return null;
    return {
      columns: [this.columnsUsed('label')[0] ?? 'label', second],
      items: both + onlyA + onlyB + neither,
      disagreements: onlyA + onlyB,
      kappa: cohenKappa(this.pairs),
    };
  }

  warnings(): Warning[] {
    const warnings: Warning[] = [];
    const agreement = this.agreement();
    if (agreement?.disagreements) {
      warnings.push({
        code: 'label-disagreement',
        message:
          `${this.path}: the two labels differ on ${count(agreement.disagreements)} of ${plural(agreement.items, 'item')} ` +
          `(first at ${someOf(this.disagreeing)}). The first is used; error rates of that size may be the labels' own.`,
      });
    }
    if (this.nonTextParts > 0) {
      warnings.push({
        code: 'non-text-parts',
        message: `${this.path}: left out ${plural(this.nonTextParts, 'message part')} other than text, such as images. Only text is replayed.`,
      });
    }
    return warnings;
  }
}
