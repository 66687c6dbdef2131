import { count, duration, figure, NONE } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { median } from '../../stats/percentile.js';
import { OUTCOMES } from '../../store/call-record.js';
import type { PackedColumn } from '../../store/packed-column.js';
import type { CellData } from '../../store/run.js';
import type { Table } from '../table.js';
import { placeOf, type Subject } from './subject.js';

const SLOWEST = 10;
/** With fewer calls, the slowest are too large a part of all to be told from the rest. */
const MIN_CALLS = 4 * SLOWEST;
/** A trait is shared when this many of the slowest have it, and at most RARE of all calls do. */
const MOST = 7;
const RARE = 0.26;

/** The slowest first. One pass, since a cell may hold millions. */
function slowestRows({ calls }: CellData): number[] {
  const rows: number[] = [];
  const msAt = (row = 0): number => calls.packed.latencyMs.at(row);
  for (let row = 0; row < calls.length; row++) {
    if (rows.length === SLOWEST && msAt(row) <= msAt(rows.at(-1))) continue;
    rows.splice(rows.findLastIndex((other) => msAt(other) >= msAt(row)) + 1, 0, row);
    rows.length = Math.min(rows.length, SLOWEST);
  }
  return rows;
}

/** What the slowest calls of a cell have in common, and the others do not. */
export function sharedBySlowest(cell: CellData): string[] {
  const { calls, workload } = cell;
  const rows = slowestRows(cell);
  const itemAt = (row: number): CellData['workload']['items'][number] | undefined =>
    workload.items[calls.item[row] ?? -1];
  const shared = (keyAt: (row: number) => string | number | undefined, words: (key: string) => string): string[] =>
    [...groupBy(rows, (row) => keyAt(row)?.toString())].flatMap(([key, same]) => {
      if (same.length < MOST) return [];
      const value = keyAt(same[0] ?? 0);
      let alike = 0;
      for (let row = 0; row < calls.length; row++) if (keyAt(row) === value) alike++;
      return alike <= RARE * calls.length ? `${same.length} ${words(key)}` : [];
    });
  const delayed = (ms: PackedColumn, words: string): string[] => {
    const held = rows.filter((row) => ms.at(row) > calls.packed.latencyMs.at(row) / 4).length;
    return held >= SLOWEST / 2 ? [`${held} ${words} for over a quarter of their time`] : [];
  };
  const usual = median(workload.items.map(({ tokens }) => tokens)) ?? 0;
  const own = median(rows.map((row) => itemAt(row)?.tokens ?? 0)) ?? 0;
  const connections = calls.column('connection');
  return [
    ...shared(
      (row) => ((itemAt(row)?.tokens ?? 0) > 1.5 * usual ? 'long' : undefined),
      () => `are long: a median of ${count(own)} tokens, against ${count(usual)} for all`,
    ),
    ...shared(
      (row) => itemAt(row)?.id,
      (id) => `are of the item ${id}`,
    ),
    ...shared(
      (row) => calls.round[row],
      (round) => `fell in round ${round}`,
    ),
    ...shared(
      (row) => connections?.at(row),
      (connection) => `went over connection ${connection}`,
    ),
    ...shared(
      (row) => OUTCOMES[calls.outcome[row] ?? 0],
      (outcome) => `ended as ${outcome}`,
    ),
    ...delayed(calls.packed.sendLagMs, "were held by railgauge's own send lag"),
    ...delayed(calls.packed.waitMs, 'waited for the concurrency cap'),
  ];
}

function callRows(cell: CellData): string[][] {
  const { calls, workload, plan } = cell;
  return slowestRows(cell).map((row) => {
    const item = workload.items[calls.item[row] ?? -1];
    const connection = calls.column('connection')?.at(row) ?? Number.NaN;
    return [
      plan.arm,
      item?.id ?? NONE,
      figure(calls.packed.latencyMs.at(row)),
      OUTCOMES[calls.outcome[row] ?? 0] ?? NONE,
      count(item?.tokens),
      count(calls.round[row]),
      Number.isNaN(connection) ? NONE : String(connection),
      figure(calls.packed.sendLagMs.at(row)),
      figure(calls.packed.waitMs.at(row)),
    ];
  });
}

export function slowestTables({ groups }: Subject): Table[] {
  const overview: Table = {
    title: `What the ${SLOWEST} slowest calls share`,
    columns: ['cell', 'median call', 'slowest call', `of the ${SLOWEST} slowest`],
    rows: groups.flat().map(({ id, data, latencyMs }) => {
      const traits = data.calls.length < MIN_CALLS ? ['too few calls to tell'] : sharedBySlowest(data);
      const slowestMs = slowestRows(data).map((row) => data.calls.packed.latencyMs.at(row))[0];
      return [id, duration(latencyMs.p50.value), duration(slowestMs), traits.join('; ') || 'nothing stands out'];
    }),
    notes: ['Looked at: length, item, round, connection, outcome, send lag and the wait for the cap.'],
  };
  const lists = groups.map(
    (group): Table => ({
      title: `The slowest calls: ${group[0] && placeOf(group[0])}`,
      columns: ['arm', 'item', 'ms', 'outcome', 'tokens', 'round', 'connection', 'send lag ms', 'cap wait ms'],
      rows: group.flatMap(({ data }) => callRows(data)),
      notes: ['Times are of the whole call. Rounds count from 0, as in calls.jsonl.'],
      detail: true,
    }),
  );
  return groups.length > 0 ? [overview, ...lists] : [];
}
