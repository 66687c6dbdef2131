import { count, NONE } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { printable } from '../../base/printable.js';
import type { Table } from '../table.js';
import { shortened } from './markup.js';
import { type Cell, isGuardrail, placeOf, type Subject } from './subject.js';

const SHOWN = 30;
const TEXT_CHARS = 200;

function tableOf(cells: readonly Cell[], { summary }: Subject): Table[] {
  const ids = new Set(cells.map(({ id }) => id));
  const splits = summary.accuracyPairs
    .filter((pair) => pair.cells.every((id) => ids.has(id)))
    .flatMap(({ a, b, disagreements }) =>
      disagreements.map(({ flaggedBy, ...item }) => ({ ...item, arms: flaggedBy === 'a' ? [a, b] : [b, a] })),
    );
  if (!cells[0] || splits.length === 0) return [];
  const texts = new Map(
    cells[0].data.workload.items.flatMap(({ id, text }) => (text === undefined ? [] : [[id, text]])),
  );
  // An item that splits the arms evenly divides the most pairs, and comes first.
  const items = [...groupBy(splits, ({ item }) => item)].sort(([, a], [, b]) => b.length - a.length);
  const rows = items
    .slice(0, SHOWN)
    .map(([item, own]) => [
      item,
      own[0]?.label ?? NONE,
      own[0]?.family ?? NONE,
      ...[0, 1].map((side) => [...new Set(own.map(({ arms }) => arms[side]))].join(', ')),
      ...(texts.size > 0 ? [shortened(printable(texts.get(item) ?? ''), TEXT_CHARS)] : []),
    ]);
  return [
    {
      title: `The arms disagree on ${count(items.length)} of ${count(cells[0].items)} items: ${placeOf(cells[0])}`,
      columns: ['item', 'label', 'family', 'blocked by', 'allowed by', ...(texts.size > 0 ? ['text'] : [])],
      rows,
      notes: [
        `By each item's majority verdict.${items.length > SHOWN ? ` The ${SHOWN} most disputed; summary.json lists all.` : ''}`,
      ],
      detail: true,
    },
  ];
}

/** An item a row, with its text where the run kept it. */
export function disagreementTables(subject: Subject): Table[] {
  return subject.groups.flatMap((group) => tableOf(group.filter(isGuardrail), subject));
}
