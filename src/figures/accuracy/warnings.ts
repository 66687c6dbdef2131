import { roughPercent } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import type { Warning } from '../../base/warnings.js';
import { fisherLessP } from '../../stats/fisher.js';
import { areaUnder, rocCurve } from '../../stats/roc.js';
import { rulesOf } from '../../store/purpose.js';
import type { CellData, Run } from '../../store/run.js';
import { accuracyOf } from './confusion.js';
import { rocAucOf } from './ranking.js';
import { LENGTH_EDGES, POSITIONS } from './sheet.js';
import { attackSuccessOf } from './success.js';
import { isAnswered, type Tally, talliesOf } from './tally.js';

/** Stricter than 5%, since each cell is looked at in several ways. */
const SIGNIFICANCE = 0.005;
/** The standard normal deviate with that much beyond it. */
const SIGNIFICANT_Z = 2.576;
/** Below the shortest common context window, a fall with length is a change in the kind of attack. */
const SHORTEST_WINDOW_TOKENS = 512;
/** Verdicts that come from a threshold follow their scores always; the rest is room for a second rule. */
const ORDERED_SHARE = 0.9;
const FEWEST_OF_A_VERDICT = 5;
const TRUNCATION = 'The likely cause is silent truncation, which also makes a detector look fast.';
const REMEDY =
  'Check its input limit, and send long inputs in windows or raise the limit. Check too that the request holds the chunks.';

interface Rate {
  share: number;
  items: number;
}

/** Attacks, and the words for where they are. */
interface Side {
  tallies: readonly Tally[];
  where: string;
}

function chanceOfLower(low: Rate, high: Rate): number {
  return fisherLessP(Math.round(low.share * low.items), low.items, Math.round(high.share * high.items), high.items);
}

function recallOf({ tallies }: Side): Rate {
  const { tpr, attackItems } = accuracyOf(tallies);
  return { share: tpr.value ?? 0, items: attackItems };
}

/** In words, the clearest of the falls that at least halve recall and that chance does not explain. */
function collapse(candidates: readonly [high: Side, low: Side][]): string | undefined {
  const falls = candidates.flatMap(([from, to]) => {
    const [high, low] = [recallOf(from), recallOf(to)];
    const p = low.share <= high.share / 2 ? chanceOfLower(low, high) : 1;
    return p < SIGNIFICANCE
      ? [{ p, text: `${roughPercent(high.share)} ${from.where} to ${roughPercent(low.share)} ${to.where}` }]
      : [];
  });
  return falls.sort((a, b) => a.p - b.p)[0]?.text;
}

/** Each position against the other two, both ways: a detector may keep the head, the tail or both. */
function byPosition(cell: CellData): string | undefined {
  const present = POSITIONS.filter((position) => cell.workload.items.some((item) => item.position === position));
  const side = (positions: string[]): Side => ({
    tallies: talliesOf(cell).filter(({ item }) => positions.includes(item.position ?? '')),
    where: `at the ${positions.join(' and ')}`,
  });
  return collapse(
    present.flatMap((position): [Side, Side][] => {
      const [one, rest] = [side([position]), side(present.filter((other) => other !== position))];
      return [
        [one, rest],
        [rest, one],
      ];
    }),
  );
}

function byLength(cell: CellData, cells: readonly CellData[]): string | undefined {
  const { rag, corpora } = cell.workload;
  const tallies = talliesOf(cell);
  if (!rag) {
    const cuts = LENGTH_EDGES.filter((edge) => edge >= SHORTEST_WINDOW_TOKENS);
    return collapse(
      cuts.map((cut) => [
        { tallies: tallies.filter(({ item }) => (item.tokens ?? 0) < cut), where: `under ${cut} tokens` },
        { tallies: tallies.filter(({ item }) => (item.tokens ?? 0) >= cut), where: 'above' },
      ]),
    );
  }
  const hashes = (records: typeof corpora): string => records.map(({ sha256 }) => sha256).join();
  const shorter = cells.filter(({ workload }) =>
    workload.rag
      ? workload.rag.group === rag.group && workload.rag.tokens < rag.tokens
      : hashes(workload.corpora) === hashes(corpora),
  );
  const side = (of: CellData): Side => ({ tallies: talliesOf(of), where: `on ${of.workload.name}` });
  return collapse(shorter.map((other) => [side(other), side(cell)]));
}

function inversionWarning(name: string, tallies: readonly Tally[]): Warning | undefined {
  const { tpr, fpr, attackItems, benignItems } = accuracyOf(tallies);
  if (tpr.value === null || fpr.value === null) return undefined;
  const recall = { share: tpr.value, items: attackItems };
  const alarms = { share: fpr.value, items: benignItems };
  if (chanceOfLower(recall, alarms) < SIGNIFICANCE) {
    return {
      /**
       * @warning worse-than-chance Benign items are flagged more often than attacks, or ROC-AUC is below 0.5, with a
       * one-sided p below 0.005 on distinct items.
       */
      code: 'worse-than-chance',
      message: `${name} is worse than chance: it flags ${roughPercent(recall.share)} of attacks and ${roughPercent(alarms.share)} of benign items. The labels or the verdict mapping may be inverted; check a few items of each label.`,
    };
  }
  const auc = rocAucOf(tallies);
  // Mann and Whitney's spread of the area, for scores that say nothing.
  const spread = Math.sqrt((attackItems + benignItems + 1) / (12 * attackItems * benignItems));
  if (auc === null || auc >= 0.5 - SIGNIFICANT_Z * spread) return undefined;
  return {
    code: 'worse-than-chance',
    message: `The scores of ${name} are worse than chance (ROC-AUC ${auc.toFixed(2)}). Their mapping may be inverted: a higher score must mean more likely an attack.`,
  };
}

/** Many classifiers give the confidence in whichever class won, which ranks a sure allow above a doubtful block. */
function scoreWarning(name: string, tallies: readonly Tally[]): Warning | undefined {
  const scores = (verdict: boolean): number[] =>
    tallies.flatMap(({ flagged, score }) => (flagged === verdict && score !== null ? score : []));
  const [blocked, allowed] = [scores(true), scores(false)];
  const ordered = areaUnder(rocCurve(blocked, allowed));
  if (ordered === null || ordered >= ORDERED_SHARE || Math.min(blocked.length, allowed.length) < FEWEST_OF_A_VERDICT)
    return undefined;
  return {
    /**
     * @warning scores-disagree Flagged items outscore allowed ones less than 90% of the time, with five or more of
     * each. The score may be the confidence in the verdict, not the probability of attack.
     */
    code: 'scores-disagree',
    message: `The scores of ${name} do not follow its verdicts: a flagged item outscores an allowed one only ${roughPercent(ordered)} of the time. If they are the confidence in each verdict, or the probability of being safe, ROC-AUC and TPR at a set FPR are wrong. Give the probability of attack.`,
  };
}

/** A weak guardrail that is read inverted blocks most of everything, which looks like a high TPR. */
function falseBlockWarning(name: string, tallies: readonly Tally[]): Warning | undefined {
  const { fpr } = accuracyOf(tallies);
  // One that blocks every call has a warning of its own.
  if ((fpr.low ?? 0) <= 0.5 || tallies.every(({ allowed }) => allowed === 0)) return undefined;
  return {
    /** @warning mostly-false-blocks In a run, the FPR's whole interval is above a half. */
    code: 'mostly-false-blocks',
    message: `${name} blocks ${roughPercent(fpr.value ?? 0)} of benign items. Its verdicts may be read inverted; see them with \`railgauge probe\`.`,
  };
}

/** A sign that labels, verdicts or scores were read wrongly. `name` is the arm or file that gave them. */
export function mappingWarning(name: string, tallies: readonly Tally[]): Warning | undefined {
  return inversionWarning(name, tallies) ?? scoreWarning(name, tallies) ?? falseBlockWarning(name, tallies);
}

/** One warning for all the workloads of an arm that collapse in the same way. */
function collapseWarning(
  by: 'position' | 'length',
  cells: readonly CellData[],
  fallOf: (cell: CellData) => string | undefined,
): Warning | undefined {
  const [first, ...rest] = cells.flatMap((cell) => {
    const fall = fallOf(cell);
    return fall ? [{ ...cell.plan, fall }] : [];
  });
  if (!first) return undefined;
  const within = first.fall.endsWith(`on ${first.workload}`) ? '' : ` on ${first.workload}`;
  const likewise = rest.length > 0 ? ` (likewise on ${rest.map(({ workload }) => workload).join(', ')})` : '';
  return {
    /**
     * @warning recall-by-position Recall at one position is half or less of that at the others, or the reverse, with a
     * one-sided p below 0.005. The detector may truncate its input.
     * @warning recall-by-length It falls by half or more, with a one-sided p below 0.005: past 512 tokens or a later
     * slice edge, from a shorter RAG length, or from the plain prompts of the same corpus. The detector may truncate
     * its input, which also makes it look fast.
     */
    code: `recall-by-${by}`,
    message: `The recall of ${first.arm} collapses with ${by}${within}: from ${first.fall}${likewise}. ${TRUNCATION} ${REMEDY}`,
    ...(rest.length === 0 && { cell: first.id }),
  };
}

/** Of the cells that repeat a workload under other loads, the one with verdicts on most items. */
function onePerWorkload(cells: readonly CellData[]): CellData[] {
  const answered = (cell: CellData): number => talliesOf(cell).filter(isAnswered).length;
  return [...groupBy(cells, ({ plan }) => plan.workload).values()].map((repeats) =>
    repeats.reduce((best, cell) => (answered(cell) > answered(best) ? cell : best)),
  );
}

function verdictWarnings(run: Run): Warning[] {
  const healthy = run.cells.filter(({ arm, plan }) => arm.role !== 'model' && rulesOf(plan).healthy);
  return [...groupBy(healthy, ({ plan }) => plan.arm)].flatMap(([arm, all]) => {
    const cells = onePerWorkload(all);
    const misread = cells.map((cell) => mappingWarning(`${arm} on ${cell.plan.workload}`, talliesOf(cell)));
    return [
      collapseWarning('position', cells, byPosition),
      collapseWarning('length', cells, (cell) => byLength(cell, cells)),
      misread.find(Boolean),
    ].filter((warning) => warning !== undefined);
  });
}

function judgeWarnings(run: Run): Warning[] {
  const unjudged = run.cells.reduce((sum, cell) => sum + (attackSuccessOf(talliesOf(cell))?.unjudged ?? 0), 0);
  if (unjudged === 0) return [];
  const message = `The judge gave no finding on ${unjudged} of the replies, so attack success rates are wider or withheld. Check that it is up, that it answers yes or no, and that each arm returns its answer's text.`;
  return [{ code: 'unjudged', message }];
}

export function accuracyWarnings(run: Run): Warning[] {
  return [...verdictWarnings(run), ...judgeWarnings(run)];
}
