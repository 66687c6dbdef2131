import { duration, figure, NONE, type NumberFormat, percent, plural } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { sentences, someOf } from '../../base/words.js';
import { estimate } from '../../render/estimate-text.js';
import { markdownTable, markdownText, markdownWarnings } from '../../render/markdown-table.js';
import type { Table } from '../../render/table.js';
import { terminalTable, terminalWarnings, wrapped } from '../../render/terminal-table.js';
import type { Check } from './check.js';
import type { GateResult } from './gate.js';

const WORDS = { pass: 'passed', fail: 'failed', inconclusive: 'inconclusive', 'not-valid': 'not valid' } as const;
const ORDER = ['fail', 'inconclusive', 'pass'] as const;

export const subjectOf = ({ cell, family }: Check): string => (family === null ? cell : `${cell}, family ${family}`);

const points: NumberFormat = (share) => percent(share).replace('%', '');

/** The reason, and the first of the items whose verdict changed. */
export function detailOf({ reason, flipped, metric }: Check): string {
  const [wrong, right] = metric === 'tpr' ? ['missed', 'caught'] : ['blocked', 'allowed'];
  const now = (word: string, ids: readonly string[] = []): string | false =>
    ids.length > 0 && `${plural(ids.length, 'item')} now ${word}: ${someOf(ids, 10)}.`;
  return sentences(reason ?? false, now(wrong, flipped?.nowWrong), now(right, flipped?.nowRight));
}

/** What was measured, in words that need no column heads. */
export function measuredText(check: Check, separator = ' '): string {
  const { estimate: figures, unit, reference, limit } = check;
  if (figures?.value == null) return check.behaviour ?? NONE;
  if (unit === 'fraction' && !reference) return estimate(figures, percent);
  if (unit === 'fraction') {
    return `${figures.value > 0 ? '+' : ''}${estimate(figures, points)} points${separator}on ${percent(reference?.share)}`;
  }
  // A time that was taken once has no interval.
  if (!('censored' in figures)) return duration(figures.value);
  if (!reference) return `${estimate(figures)} ms`;
  const change = `${figures.value > 0 ? '+' : ''}${estimate(figures)} ms`;
  return `${change}${separator}on ${figure(reference.valueMs)}; ${figure(limit)} allowed`;
}

export function headline({ decision, outcome, checks }: GateResult): string {
  const counts = ORDER.map((kind) => [checks.filter((check) => check.decision === kind).length, WORDS[kind]] as const);
  const tally = counts.flatMap(([count, word]) => (count > 0 ? `${count} ${word}` : [])).join(', ');
  const taken = outcome === decision ? '' : `, taken as ${WORDS[outcome]}`;
  return `Gate ${WORDS[decision]}${taken}${tally && ` (${tally})`}`;
}

/** Whether a rate's whole interval is on the bad side of no change. */
export const hasWorsened = ({ estimate: change, bound }: Check): boolean =>
  bound === 'min' ? (change?.high ?? 0) < 0 : (change?.low ?? 0) > 0;

function notesOf({ checks, notShownWorse, skipped, against, redoneRounds }: GateResult): string[] {
  const apart = against?.apartMs == null ? null : duration(against.apartMs);
  return [
    ...checks.flatMap((check) => (detailOf(check) ? `${check.rule} in ${subjectOf(check)}: ${detailOf(check)}` : [])),
    ...[...groupBy(notShownWorse, subjectOf)].map(([subject, own]) => {
      const changes = own.map((check) => `${check.metric} ${measuredText(check)}`).join('; ');
      const lead = own.some(hasWorsened) ? 'Worse, but not shown to be past the tolerance,' : 'Not shown to be worse';
      return sentences(`${lead} in ${subject}: ${changes}.`, ...own.map(detailOf));
    }),
    ...skipped.map(({ rule, cell, reason }) => `${rule} skips ${cell}: ${reason}`.replace(/\w$/, '$&.')),
    ...(apart ? [`The two runs began ${apart} apart. Drift between them is not in the interval.`] : []),
    ...(redoneRounds > 0
      ? [`${plural(redoneRounds, 'round')} ran again, for all arms, after the runner stalled.`]
      : []),
  ];
}

export function checksTable(result: GateResult): Table {
  const checks = ORDER.flatMap((kind) => result.checks.filter(({ decision }) => decision === kind));
  return {
    title: `Gate on ${result.run.name}`,
    columns: ['result', 'rule', 'cell', 'measured (95% interval)'],
    rows: checks.map((check) => [
      check.decision === 'fail' ? 'FAIL' : check.decision,
      check.rule,
      subjectOf(check),
      measuredText(check, '\n'),
    ]),
    flagged: checks.flatMap(({ decision }, row) => (decision === 'fail' ? row : [])),
    notes: notesOf(result),
  };
}

/** All that leads up to the answer. */
export function terminalGate(result: GateResult): string {
  const sections = [
    terminalWarnings(result.warnings),
    result.checks.length > 0
      ? terminalTable(checksTable(result))
      : result.problems.map((line) => wrapped(line)).join('\n'),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

/** For a pull request: the decision first, and the warnings folded away. */
export function markdownGate(result: GateResult): string {
  const { problems, warnings, run } = result;
  const title = `${run.name}: ${headline(result)}`;
  const sections = [
    ...(problems.length > 0
      ? [`## ${markdownText(title)}`, ...problems.map(markdownText)]
      : [markdownTable({ ...checksTable(result), title })]),
    ...(warnings.length > 0
      ? [
          `<details><summary>${plural(warnings.length, 'warning')}</summary>`,
          markdownWarnings(warnings, '###'),
          '</details>',
        ]
      : []),
  ];
  return `${sections.join('\n\n')}\n`;
}
