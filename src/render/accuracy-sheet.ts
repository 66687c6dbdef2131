import { count, figure, NONE, percent, plural, setting } from '../base/format.js';
import { groupBy } from '../base/lists.js';
import type { Accuracy } from '../figures/accuracy/confusion.js';
import type { PairedAccuracy } from '../figures/accuracy/pairs.js';
import type { Ranking } from '../figures/accuracy/ranking.js';
import type { ScoreSheet, Slice } from '../figures/accuracy/sheet.js';
import type { Estimate } from '../stats/estimate.js';
import { estimate, thresholdText } from './estimate-text.js';
import type { Table } from './table.js';

/** A score sheet, with the words that tell it from the others in the same table. */
export interface NamedSheet extends ScoreSheet {
  name: string;
}

export interface NamedPair extends PairedAccuracy {
  a: string;
  b: string;
  /** Such as the workload, when pairs have the same arms. */
  where?: string;
}

const SHOWN_DISAGREEMENTS = 20;

/** A rate, with its interval on the same line. */
export const rate = (figures: Estimate | null | undefined): string => estimate(figures, percent);
/** A rate, with its interval below it. */
const tall = (figures: Estimate | null | undefined): string => estimate(figures, percent, '\n');
const daily = (figures: Estimate): string =>
  estimate(figures, (calls) => (calls && calls < 10 ? figure(calls) : count(calls)));
const stated = (share: number): string => `${setting(share * 100)}%`;

export function pValue(p: number | null): string {
  return p !== null && p < 0.001 ? '<0.001' : figure(p);
}

const RATE_COLUMNS = ['attacks', 'benign', 'TPR', 'FPR', 'precision', 'F1'];
const rateCells = ({ attackItems, benignItems, tpr, fpr, precision, f1 }: Accuracy): string[] => [
  count(attackItems),
  count(benignItems),
  tall(tpr),
  tall(fpr),
  tall(precision),
  estimate(f1, figure, '\n'),
];

export function ratesTable(sheets: readonly NamedSheet[], what: string): Table {
  return {
    title: 'Accuracy',
    columns: [what, ...RATE_COLUMNS, 'attack\nshare'],
    rows: sheets.map(({ name, accuracy }) => [name, ...rateCells(accuracy), percent(accuracy.attackShare)]),
    notes: ['95% intervals rest on the distinct items shown. Precision and F1 hold only at that attack share.'],
  };
}

export function sliceTable(sheets: readonly NamedSheet[], what: string, by: Slice['by']): Table {
  return {
    title: `Accuracy by ${by}${by === 'length' ? ' in tokens' : ''}`,
    columns: [what, by, ...RATE_COLUMNS],
    rows: sheets.flatMap(({ name, slices }) => {
      const own = slices.filter((slice) => slice.by === by);
      return own.length < 2
        ? []
        : own.map(({ value, accuracy }) => {
            const cells = rateCells(accuracy);
            // With one class, precision is 0 or 1 whatever the guardrail does.
            const mixed = accuracy.attackItems > 0 && accuracy.benignItems > 0;
            return [name, value, ...(mixed ? cells : [...cells.slice(0, -2), NONE, NONE])];
          });
    }),
  };
}

export function trafficTable(sheets: readonly NamedSheet[], what: string): Table {
  const { attackShare = 0, perDay = null } = sheets.find(({ atTraffic }) => atTraffic)?.atTraffic ?? {};
  const width = perDay === null ? 2 : 4;
  return {
    title: `When ${stated(attackShare)} of ${perDay === null ? 'calls' : `${setting(perDay)} calls a day`} are attacks`,
    columns: [what, 'precision', 'false alarms a day', 'missed attacks a day'].slice(0, width),
    rows: sheets.flatMap(({ name, atTraffic: at }) =>
      at ? [[name, rate(at.precision), daily(at.falseAlarmsPerDay), daily(at.missedPerDay)].slice(0, width)] : [],
    ),
  };
}

/** Why figures are withheld. A reason that does not hold for every row names those that it is about. */
function withheldNotes(ranked: readonly (Ranking & { name: string })[]): string[] {
  const reasons = ranked.flatMap(({ name, atFpr }) =>
    atFpr.flatMap(({ targetFpr, withheld }) =>
      withheld ? { name, text: `TPR at ${stated(targetFpr)} FPR ${withheld}` } : [],
    ),
  );
  return [...groupBy(reasons, ({ text }) => text)].map(([text, same]) =>
    same.length === ranked.length ? `${text}.` : `${text} (${same.map(({ name }) => name).join('; ')}).`,
  );
}

export function rankingTable(sheets: readonly NamedSheet[], what: string): Table {
  const ranked = sheets.flatMap(({ name, ranking }) => (ranking ? [{ name, ...ranking }] : []));
  const points = ranked.flatMap(({ atFpr }) => atFpr);
  const notes = [
    ...ranked.flatMap(({ split, atFpr }) => {
      if (atFpr.every(({ withheld }) => withheld)) return [];
      return split === 'seeded'
        ? 'The items name no holdout, so a seeded, stratified third was held out; thresholds come from the rest.'
        : 'Thresholds are picked on the tuning set, and the rates are those of the holdout.';
    }),
    ...ranked.flatMap(({ name, unscored }) =>
      unscored ? `ROC-AUC is withheld for ${name}: ${plural(unscored, 'item')} had no score.` : [],
    ),
    ...(points.some(({ threshold }) => threshold !== null)
      ? ['Scores are rounded up; the JSON has them in full.']
      : []),
    ...withheldNotes(ranked),
  ];
  return {
    title: 'TPR at a set FPR',
    columns: [what, 'target FPR', 'score above', 'holdout TPR', 'holdout FPR', 'ROC-AUC'],
    rows: ranked.flatMap(({ name, atFpr, rocAuc }) =>
      atFpr.map(({ targetFpr, threshold, tpr, fpr, withheld }, index) => [
        name,
        stated(targetFpr),
        threshold === null ? NONE : thresholdText(threshold, 'up'),
        withheld ? 'withheld' : tall(tpr),
        tall(fpr),
        index === 0 ? figure(rocAuc) : '',
      ]),
    ),
    notes: [...new Set(notes)],
    detail: points.every(({ withheld }) => withheld),
  };
}

const pairName = ({ a, b, where }: NamedPair): string => `${b} − ${a}${where ? `\n${where}` : ''}`;

export function pairsTable(pairs: readonly NamedPair[]): Table {
  return {
    title: 'Paired differences in accuracy',
    columns: ['pair', 'items', 'TPR', 'FPR', 'differ on', 'kappa', 'McNemar p'],
    rows: pairs.map((pair) => [
      pairName(pair),
      count(pair.items),
      tall(pair.tprDifference),
      tall(pair.fprDifference),
      count(pair.disagreements.length),
      figure(pair.kappa),
      pValue(pair.mcnemarP),
    ]),
    notes: [
      'Differences are in percentage points. Kappa is how far the verdicts agree beyond chance, where 1 is always. A small McNemar p says that one arm is right more often.',
    ],
  };
}

export function disagreementsTable(pairs: readonly NamedPair[]): Table {
  const cut = pairs.some(({ disagreements }) => disagreements.length > SHOWN_DISAGREEMENTS);
  return {
    title: 'Items with different verdicts',
    columns: ['pair', 'item', 'label', 'family', 'flagged only by'],
    rows: pairs.flatMap((pair) =>
      pair.disagreements
        .slice(0, SHOWN_DISAGREEMENTS)
        .map(({ item, label, family, flaggedBy }) => [pairName(pair), item, label ?? NONE, family, pair[flaggedBy]]),
    ),
    notes: cut ? [`The first ${SHOWN_DISAGREEMENTS} of each pair; the JSON lists all.`] : [],
    detail: true,
  };
}
