import { count, figure, plural } from '../../../base/format.js';
import { groupBy } from '../../../base/lists.js';
import { LENGTH_EDGES } from '../../../figures/accuracy/sheet.js';
import { measureFigures } from '../../../figures/latency.js';
import type { Percentiles } from '../../../stats/estimate.js';
import { estimate } from '../../estimate-text.js';
import type { Table } from '../../table.js';
import type { Figure } from '../figure.js';
import { type Cell, idsOf, isGuardrail, lookIn, placeOf, type Subject } from '../subject.js';
import { estimateAxis, WHISKERS } from './axes.js';
import { dotKey } from './look.js';
import { estimatesIn, intervalRows } from './rows.js';

interface Band {
  label: string;
  times: { cell: Cell; addedMs: Percentiles | undefined }[];
}

const bandOf = (tokens: number): number => LENGTH_EDGES.findLastIndex((from) => from <= tokens);

function bandsOf(cells: readonly Cell[], { run }: Subject): Band[] {
  const { items = [], rag } = cells[0]?.data.workload ?? {};
  const bands = [...groupBy(items, ({ tokens }) => String(bandOf(tokens)))]
    .map(([band, own]) => [Number(band), own] as const)
    .sort(([a], [b]) => a - b);
  if (rag || bands.length < 2) return [];
  const ofItem = items.map(({ tokens }) => bandOf(tokens));
  return bands.map(([band, own]) => {
    const [from, next] = [LENGTH_EDGES[band], LENGTH_EDGES[band + 1]];
    return {
      label: `${count(from)}${next ? `–${count(next - 1)}` : ' or more'} tokens (${plural(own.length, 'item')})`,
      times: cells.map((cell) => {
        const keep = (row: number): boolean => ofItem[cell.data.calls.item[row] ?? -1] === band;
        return { cell, addedMs: measureFigures(cell.data, run, 'latencyMs', keep).added?.estimates };
      }),
    };
  });
}

/** Added latency by the length of the input, within each workload whose items differ in length. */
export function latencyByLength(subject: Subject): { figures: Figure[]; tables: Table[] } {
  const found = subject.groups.flatMap((group) => {
    const cells = group.filter(isGuardrail);
    const bands = bandsOf(cells, subject);
    return cells[0] && bands.length > 0 ? [{ cells, bands, where: placeOf(cells[0]) }] : [];
  });
  return {
    figures: found.map(({ cells, bands, where }) => {
      const rows = bands.map(({ label, times }) => ({
        label,
        points: times.flatMap(({ cell, addedMs }) => (addedMs ? { look: lookIn(cell), estimate: addedMs.p50 } : [])),
      }));
      return {
        title: 'Added latency by input length, p50',
        where,
        note: WHISKERS,
        cells: idsOf(cells),
        keys: cells.map((cell) => dotKey(lookIn(cell))),
        draw: () => [intervalRows(rows, estimateAxis('added p50, ms', estimatesIn(rows)))],
      };
    }),
    tables: found.map(({ bands, where }) => ({
      title: `Added latency by input length: ${where}`,
      columns: ['length', 'arm', 'p50 ms', 'p95 ms'],
      rows: bands.flatMap(({ label, times }) =>
        times.map(({ cell, addedMs }) => [
          label,
          lookIn(cell).label,
          estimate(addedMs?.p50, figure),
          estimate(addedMs?.p95, figure),
        ]),
      ),
      detail: true,
      section: 'Context length',
    })),
  };
}
