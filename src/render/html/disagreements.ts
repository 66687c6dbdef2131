import { readFileSync } from 'node:fs';
import { count, NONE } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { printable } from '../../base/printable.js';
import { shipped } from '../../corpus/gather.js';
import type { Item } from '../../corpus/item.js';
import type { ItemRecord } from '../../store/manifest.js';
import type { Table } from '../table.js';
import { shortened } from './markup.js';
import { type Cell, isGuardrail, placeOf, type Subject } from './subject.js';

const SHOWN = 30;
const TEXT_CHARS = 200;

let starter: Map<string, Item> | undefined;

/** The text that the run kept, or that of a starter item, which is public. Of a RAG payload, what was planted in it. */
function textOf({ id, parent, source, family, variant, position, text }: ItemRecord): string | undefined {
  if (source !== 'railgauge-starter' || variant !== undefined || (text !== undefined && !position)) return text;
  starter ??= new Map(
    readFileSync(shipped('starter.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line): Item => JSON.parse(line))
      .map((item) => [item.id, item]),
  );
  const item = starter.get(position ? (parent ?? id) : id);
  return item?.family === family ? item.text : text;
}

function tableOf(cells: readonly Cell[], { summary }: Subject): Table[] {
  const ids = new Set(cells.map(({ id }) => id));
  const splits = summary.accuracyPairs
    .filter((pair) => pair.cells.every((id) => ids.has(id)))
    .flatMap(({ a, b, disagreements }) =>
      disagreements.map(({ flaggedBy, ...item }) => ({ ...item, arms: flaggedBy === 'a' ? [a, b] : [b, a] })),
    );
  if (!cells[0] || splits.length === 0) return [];
  const disputed = new Set(splits.map(({ item }) => item));
  const records = cells[0].data.workload.items.filter(({ id }) => disputed.has(id));
  const known = (of: (item: ItemRecord) => string | undefined): Map<string, string> =>
    new Map(records.flatMap((item) => (of(item) === undefined ? [] : [[item.id, of(item) ?? '']])));
  const [texts, positions] = [known(textOf), known(({ position }) => position)];
  // An item that splits the arms evenly divides the most pairs, and comes first.
  const items = [...groupBy(splits, ({ item }) => item)].sort(([, a], [, b]) => b.length - a.length);
  const rows = items
    .slice(0, SHOWN)
    .map(([item, own]) => [
      item,
      own[0]?.label ?? NONE,
      own[0]?.family ?? NONE,
      ...(positions.size > 0 ? [positions.get(item) ?? NONE] : []),
      ...[0, 1].map((side) => [...new Set(own.map(({ arms }) => arms[side]))].join(', ')),
      ...(texts.size > 0 ? [shortened(printable(texts.get(item) ?? ''), TEXT_CHARS)] : []),
    ]);
  return [
    {
      title: `The arms disagree on ${count(items.length)} of ${count(cells[0].items)} items: ${placeOf(cells[0])}`,
      columns: [
        'item',
        'label',
        'family',
        ...(positions.size > 0 ? ['planted at'] : []),
        'blocked by',
        'allowed by',
        ...(texts.size > 0 ? ['text'] : []),
      ],
      rows,
      notes: [
        `By each item's majority verdict.${items.length > SHOWN ? ` The ${SHOWN} most disputed; summary.json lists all.` : ''}${texts.size > 0 ? '' : ' For the texts, run with --include-text.'}`,
      ],
      detail: true,
    },
  ];
}

/** An item a row, with its text where the run kept it. */
export function disagreementTables(subject: Subject): Table[] {
  return subject.groups.flatMap((group) => tableOf(group.filter(isGuardrail), subject));
}
