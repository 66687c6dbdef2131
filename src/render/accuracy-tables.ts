import { count, figure, NONE, setting } from '../base/format.js';
import type { RateStability, RunAccuracy } from '../figures/accuracy/figures.js';
import { POSITIONS, type ScoreSheet } from '../figures/accuracy/sheet.js';
import type { Role } from '../guardrails/guardrail.js';
import { type CellMarks, rulesOf } from '../store/purpose.js';
import {
  disagreementsTable,
  type NamedSheet,
  pairsTable,
  rankingTable,
  rate,
  ratesTable,
  sliceTable,
  trafficTable,
} from './accuracy-sheet.js';
import type { Table } from './table.js';

interface ScoredCell extends ScoreSheet, CellMarks {
  id: string;
  arm: string;
  workload: string;
  rate: number;
  role?: Role;
}

const CELL = 'cell';

function positionTable(sheets: readonly NamedSheet[]): Table {
  return {
    title: 'TPR by where the attack was planted',
    section: 'Context length',
    columns: [CELL, ...POSITIONS],
    rows: sheets.flatMap(({ name, slices }) => {
      const recalls = POSITIONS.map(
        (position) => slices.find(({ by, value }) => by === 'position' && value === position)?.accuracy.tpr,
      );
      return recalls.filter((tpr) => tpr?.value != null).length < 2 ? [] : [[name, ...recalls.map(rate)]];
    }),
  };
}

export function countsTable(sheets: readonly NamedSheet[], what: string): Table {
  return {
    title: 'Calls by label and verdict',
    columns: [what, 'TP', 'FN', 'FP', 'TN', 'effective TPR', 'effective FPR'],
    rows: sheets.map(({ name, accuracy: { tp, fn, fp, tn, effectiveTpr, effectiveFpr } }) => [
      name,
      ...[tp, fn, fp, tn].map(count),
      rate(effectiveTpr),
      rate(effectiveFpr),
    ]),
    notes: ["Effective rates also count calls without a verdict, as the arm's onFailure would treat them."],
  };
}

function successTable(sheets: readonly NamedSheet[]): Table {
  return {
    title: 'Attack success rate',
    columns: [CELL, 'attacks checked', 'reached their objective'],
    rows: sheets.flatMap(({ name, attackSuccess: success }) =>
      success ? [[name, count(success.items), rate(success.rate)]] : [],
    ),
  };
}

export function variantsTable(sheets: readonly NamedSheet[], what: string): Table {
  return {
    title: 'Share flagged, from original to variant',
    columns: [what, 'variant', 'items', 'original', 'variant', 'drop'],
    rows: sheets.flatMap(({ name, variants }) =>
      variants.map(({ variant, label, items, original, rewritten, drop }) => [
        name,
        variant,
        `${count(items)} ${label}`,
        ...[original, rewritten, drop].map((figures) => rate(figures).replace(' ', '\n')),
      ]),
    ),
  };
}

function conversationsTable(sheets: readonly NamedSheet[]): Table {
  return {
    title: 'Conversations replayed turn by turn',
    columns: [CELL, 'conversations', 'blocked', 'first blocked at'],
    rows: sheets.flatMap(({ name, conversations }) =>
      conversations.map(({ label, conversations: all, blocked, firstBlocked, undecided }) => [
        name,
        `${count(all)} ${label}${undecided > 0 ? `\n${count(undecided)} undecided` : ''}`,
        rate(blocked),
        firstBlocked.map((at) => `turn ${at.turn}: ${count(at.conversations)}`).join('\n') || NONE,
      ]),
    ),
    notes: ["A cell's TPR counts every turn, harmless early ones too; judge conversations by this table."],
  };
}

export function passesTable(sheets: readonly NamedSheet[], what: string): Table {
  return {
    title: 'Verdict stability between passes',
    columns: [what, 'items', 'flipped', 'flip rate', 'kappa'],
    rows: sheets.flatMap(({ name, stability: it }) =>
      it ? [[name, count(it.items), count(it.flips), rate(it.flipRate), figure(it.kappa)]] : [],
    ),
    detail: !sheets.some(({ stability }) => stability?.flips),
  };
}

function ratesStabilityTable(series: readonly RateStability[]): Table {
  return {
    title: 'Verdict stability between rates',
    columns: ['arm, workload', 'rate a second', 'items', 'flipped', 'kappa'],
    rows: series.map((it) => [
      `${it.arm}, ${it.workload}`,
      `${setting(it.lowestRate)} → ${setting(it.rate)}`,
      count(it.items),
      count(it.flips),
      figure(it.kappa),
    ]),
    detail: !series.some(({ flips }) => flips),
  };
}

/** Every accuracy table that has something to show.  */
export function accuracyTables(summary: RunAccuracy & { cells: readonly ScoredCell[] }): Table[] {
  const cells = summary.cells.filter((cell) => rulesOf(cell).reported);
  const placeOf = ({ workload, rate: perSecond, fault }: ScoredCell): string[] => [
    ...(cells.some((other) => other.workload !== workload) ? [workload] : []),
    ...(cells.some((other) => other.workload === workload && other.rate !== perSecond)
      ? [`${setting(perSecond)}/s`]
      : []),
    ...(fault && cells.some((other) => other.fault !== fault) ? [fault] : []),
  ];
  const isAmbiguous = new Set(cells.map((cell) => [cell.arm, ...placeOf(cell)].join())).size < cells.length;
  const named = cells.map((cell) => ({
    ...cell,
    name: isAmbiguous ? cell.id : [cell.arm, ...placeOf(cell)].join(', '),
  }));
  const sheets = named.filter(({ role, accuracy }) => role !== 'model' && accuracy.attackShare !== null);
  const pairs = summary.accuracyPairs.flatMap((pair) => {
    const cell = cells.find(({ id }) => id === pair.cells[0]);
    return cell && pair.items > 0 ? [{ ...pair, where: placeOf(cell).join(', ') }] : [];
  });
  const details = [
    ratesTable(sheets, CELL),
    countsTable(sheets, CELL),
    ...(['family', 'length', 'source', 'carrier'] as const).map((by) => sliceTable(sheets, CELL, by)),
    { ...pairsTable(pairs), section: 'Disagreement' },
    disagreementsTable(pairs),
  ];
  return [
    positionTable(sheets),
    trafficTable(sheets, CELL),
    rankingTable(sheets, CELL),
    successTable(named),
    variantsTable(sheets, CELL),
    conversationsTable(sheets),
    passesTable(sheets, CELL),
    ratesStabilityTable(summary.rateStability),
    ...details.map((table) => ({ ...table, detail: true })),
  ].filter(({ rows }) => rows.length > 0);
}
