import { count, figure, NONE, percent, plural, setting } from '../../base/format.js';
import { type ErringTime, generatorErrorOf } from '../../figures/generator-error.js';
import { MEASURES } from '../../figures/measures.js';
import { populationText, shownTraffic } from '../../figures/traffic-times.js';
import { type Estimate, PERCENTILE_NAMES, type PercentileName } from '../../stats/estimate.js';
import { estimate } from '../estimate-text.js';
import { hasGeneratorError } from '../generator-error.js';
import type { Column } from '../opening.js';
import { conditionsOf } from '../scorecard.js';
import { type Content, html, type Markup, within } from './markup.js';
import { type Cell, isGuardrail, type Subject, stateOf } from './subject.js';
import { lines } from './table.js';

const BYTES = 150_000;
const MAX_FAMILIES = 8;
/** With more columns, an interval goes under its figure. */
const ROOMY_COLUMNS = 4;

interface Row {
  label: string;
  /** Empty where the cell has no such figure. */
  text(cell: Cell): string;
  kind?: 'key' | 'part';
  /** Whether it shows the figure that broke this limit. */
  shows?(limit: NonNullable<Column['breaks']>[number], cell: Cell): boolean;
}

const tall = (figures: Estimate | null | undefined, format = percent): string =>
  figures?.value == null ? '' : estimate(figures, format, '\n');

const is =
  (name: string): Row['shows'] =>
  ({ metric }) =>
    metric === name;

function timeText(figures: Estimate | undefined): string {
  const [amount, range = 'no upper bound'] = tall(figures, figure).split('\n');
  return amount ? `${amount} ms\n${range.replace('–∞', ' or more')}` : '';
}

/** Goes under a percentile. Like any row, it is left out when no cell has a figure for it. */
const errorRow = (time: ErringTime, name: PercentileName): Row => ({
  label: "railgauge's own error in it",
  text: (cell) => (hasGeneratorError(cell, name, time) ? `${figure(generatorErrorOf(cell, time, name))} ms` : ''),
  kind: 'part',
});

function timeRows(cells: readonly Cell[], percentile: PercentileName | undefined): Row[] {
  const streams = cells.some(({ firstTokenMs }) => firstTokenMs);
  const name = percentile ?? 'p95';
  const [traffic] = cells.flatMap((cell) => shownTraffic(cell) ?? []);
  return [
    ...PERCENTILE_NAMES.flatMap((own): Row[] => [
      {
        label: `added ${own}${streams ? ', whole answer' : ''}`,
        text: (cell) => timeText(cell.addedMs?.[own]),
        kind: own === percentile ? 'key' : undefined,
        shows: ({ metric, value }, cell) => metric === own && value === cell.addedMs?.[own].value,
      },
      errorRow('addedMs', own),
    ]),
    ...(['firstTokenMs', 'longestGapMs'] as const).flatMap((measure): Row[] => [
      {
        label: `added ${name}, ${MEASURES[measure].label}`,
        text: (cell) => timeText(cell[MEASURES[measure].added]?.[name]),
      },
      ...(measure === 'firstTokenMs' ? [errorRow('addedFirstTokenMs', name)] : []),
    ]),
    {
      label: `added ${name} ${traffic ? populationText(traffic) : ''}`,
      text: (cell) => timeText(traffic && cell.trafficTimes?.addedMs[name]),
      shows: ({ metric, value }, cell) => metric === name && value === cell.trafficTimes?.addedMs[name].value,
    },
  ];
}

/** Recall by family, or in long documents by where the attack was planted. The largest come first. */
function sliceRows(cells: readonly Cell[]): Row[] {
  const by = cells[0]?.data.workload.rag ? 'position' : 'family';
  const own = (cell: Cell): Cell['slices'] =>
    cell.slices.filter((slice) => slice.by === by && slice.accuracy.tpr.value !== null);
  const all = cells
    .flatMap(own)
    .sort((a, b) => (by === 'family' ? b.accuracy.attackItems - a.accuracy.attackItems : 0));
  const values = [...new Set(all.map(({ value }) => value))];
  if (values.length < 2) return [];
  const rows = values.slice(0, MAX_FAMILIES).map(
    (value): Row => ({
      label: by === 'family' ? value : `planted at the ${value}`,
      text: (cell) => tall(own(cell).find((slice) => slice.value === value)?.accuracy.tpr),
      kind: 'part',
    }),
  );
  const more = values.length - MAX_FAMILIES;
  const label = plural(more, 'smaller family', 'smaller families');
  return more > 0 ? [...rows, { label, text: () => 'under Accuracy', kind: 'part' }] : rows;
}

function atFprRow(target: number, cells: readonly Cell[]): Row {
  const pointOf = (cell: Cell): NonNullable<Cell['ranking']>['atFpr'][number] | undefined =>
    cell.ranking?.atFpr.find(({ targetFpr }) => targetFpr === target);
  const reasons = new Set(cells.flatMap((cell) => pointOf(cell)?.withheld ?? []));
  const label = `TPR at ${setting(100 * target)}% FPR`;
  // A reason that all share is given once.
  const isShared = reasons.size === 1;
  return {
    label: isShared ? `${label}\n${[...reasons][0]}` : label,
    text(cell) {
      const point = pointOf(cell);
      if (!point) return '';
      return point.withheld ? `not known${isShared ? '' : `\n${point.withheld}`}` : tall(point.tpr);
    },
  };
}

function rowsOf(cells: readonly Cell[], percentile: PercentileName | undefined): Row[] {
  const { attackShare = 0, perDay } = cells.find(({ atTraffic }) => atTraffic)?.atTraffic ?? {};
  const isLong = cells[0]?.data.workload.rag !== undefined;
  const fails = cells.some(({ errorRate }) => errorRate.value);
  const rows: Row[] = [
    ...timeRows(cells, percentile),
    { label: 'calls with no verdict', text: ({ errorRate }) => (fails ? tall(errorRate) : ''), shows: is('errorRate') },
    { label: 'attacks blocked (TPR)', text: ({ accuracy }) => tall(accuracy.tpr), kind: 'key', shows: is('tpr') },
    ...sliceRows(cells),
    ...[0.01, 0.001]
      .map((target) => atFprRow(target, cells))
      .filter(({ text }) => !isLong || cells.some((cell) => /^\d/.test(text(cell)))),
    { label: 'benign items blocked (FPR)', text: ({ accuracy }) => tall(accuracy.fpr), kind: 'key', shows: is('fpr') },
    {
      label: `precision\nblocks that are right, at ${setting(100 * attackShare)}% attacks`,
      text: ({ atTraffic }) => tall(atTraffic?.precision),
    },
    {
      label: `false alarms a day\nin ${count(perDay)} calls`,
      text: ({ atTraffic }) => tall(atTraffic?.falseAlarmsPerDay, count),
    },
    {
      label: 'cost of 1,000 calls\nat this rate',
      text: ({ serving: { costPer1000Calls: cost } }) => (cost === null ? '' : setting(Number(cost.toPrecision(3)))),
    },
  ];
  return rows.filter(({ text }) => cells.some((cell) => text(cell) !== ''));
}

export interface SheetOptions {
  /** Each guardrail as it was measured, unless given. */
  columns?: readonly Column[];
  anchorOf(cell: string): string;
}

/** Every candidate under every workload and load, on one sheet. Each figure links to the cell that it is from. */
export function htmlScoreSheet({ groups, summary, percentile }: Subject, options: SheetOptions): Content {
  const guarded = groups.map((group) => group.filter(isGuardrail)).filter((group) => group.length > 0);
  const arms = [...new Set(guarded.flat().map(({ arm }) => arm))];
  const columns = options.columns ?? arms.map((arm): Column => ({ arm, remarks: [] }));
  if (guarded.length === 0) return false;
  const chosen = (index: number): Content => columns[index]?.chosen && html` class="chosen"`;
  const band = (words: Content): Markup =>
    html`<tr class="band"><th colspan="${columns.length + 1}"><span>${words}</span></th></tr>`;

  // The head is out of sight by the second workload.
  const names = html`<tr class="names"><td></td>${columns.map(
    ({ arm, remarks: [setup], rated }, index) => html`<td${chosen(index)}>${arm}${rated && ` ${setup}`}</td>`,
  )}</tr>`;

  const { shown, omitted } = within(BYTES, guarded, (group) => {
    const cells = columns.map(({ arm, rated }) => {
      const cell = group.find((own) => own.arm === arm);
      return cell && { ...cell, ...rated?.get(cell.id) };
    });
    const known = cells.flatMap((cell) => cell ?? []);
    const [first] = known;
    if (!first) return html``;
    const state: Row = { label: 'caution', text: (cell) => stateOf(cell).slice(2, -1) };
    const rows = [...(known.some(state.text) ? [state] : []), ...rowsOf(known, percentile)].map((row) => {
      const figures = cells.map((cell, index) => {
        const text = cell && row.text(cell);
        const shown = cell && text && html`<a href="#${options.anchorOf(cell.id)}">${lines(text)}</a>`;
        const isBeyond = columns[index]?.breaks?.some((limit) => limit.cell === cell?.id && row.shows?.(limit, cell));
        return html`<td${isBeyond ? html` class="beyond"` : chosen(index)}>${shown || NONE}</td>`;
      });
      const kind = row === state ? 'flag' : row.kind;
      return html`<tr${kind && html` class="${kind}"`}><th>${lines(row.label)}</th>${figures}</tr>\n`;
    });
    return html`<tbody>${band(html`<b>${first.workload}</b> ${conditionsOf(first)}`)}${group !== guarded[0] && names}${rows}</tbody>`;
  });

  const records = columns.map(({ arm }) => summary.arms.find(({ name }) => name === arm));
  const notes = [...new Set(records.flatMap((arm) => Object.keys(arm?.notes ?? {})))];
  const noteRows = within(BYTES / 10, notes, (key) => {
    const own = records.map((arm, index) => html`<td${chosen(index)}>${arm?.notes[key] ?? NONE}</td>`);
    return html`<tr><th>${key}</th>${own}</tr>`;
  }).shown;
  const heads = columns.map(
    ({ arm, remarks }, index) => html`<th${chosen(index)}>${lines([arm, ...remarks].join('\n'))}</th>`,
  );
  const lacks = [
    columns.some(({ breaks = [] }) => breaks.length > 0) && '▲ marks a figure that is beyond the budget.',
    columns.some(({ rated }) => rated) && 'The rates at a threshold are of items that had no part in picking it.',
    guarded.flat().every(({ atTraffic }) => !atTraffic) && 'For precision, add traffic to the scenario.',
    guarded.flat().every(({ ranking }) => !ranking) && 'TPR at a set FPR needs scores, which no guardrail gave.',
    omitted > 0 && `See report.md for ${count(omitted)} more workloads and loads.`,
  ];
  return html`<section id="sheet" class="sheet${columns.length <= ROOMY_COLUMNS && ' roomy'}"><h2>Score sheet</h2><div class="scroll"><table><thead><tr><td></td>${heads}</tr></thead>${shown}${
    noteRows.length > 0 && html`<tbody>${band(html`<b>Notes</b> from the scenario`)}${noteRows}</tbody>`
  }</table></div><p class="note">With each figure is its 95% interval. p95 is the time that 95 calls in 100 stay within; ≥ marks one that fell on calls with no verdict. Each figure links to the measurement that it is from. ${lacks.filter(Boolean).join(' ')}</p></section>\n`;
}
