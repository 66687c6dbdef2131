import { count, plural } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import type { Answer, Brief, Finding } from '../../render/terminal-brief.js';
import type { Check } from './check.js';
import type { GateResult } from './gate.js';
import { checksTable, hasWorsened, headline, measuredText, subjectOf } from './tables.js';

const MOST_ROWS = 12;
const LABELS = { fail: 'FAIL', inconclusive: 'inconclusive' } as const;

const badness = ({ estimate, bound }: Check): number => (estimate?.value ?? 0) * (bound === 'min' ? -1 : 1);
const lackOf = ({ moreRounds, moreItems }: Check): number => moreRounds ?? moreItems ?? 0;
const rulesIn = (checks: readonly Check[]): string => listed([...new Set(checks.map(({ rule }) => rule))]);

/** Each rule that did not pass, by its worst cell: once for each arm that fails it, and for each kind of reason. */
export function checkFindings(checks: readonly Check[], withFigures = true): Finding[] {
  const kindOf = ({ rule, arm, decision, reason }: Check): string =>
    JSON.stringify([rule, decision === 'fail' && arm, reason?.replace(/[\d,.]+|(?<=round)s/g, '')]);
  return (['fail', 'inconclusive'] as const).flatMap((tone) => {
    const own = checks.filter(({ decision, reason }) => decision === tone && (withFigures || reason));
    return [...groupBy(own, kindOf).values()].flatMap((same) => {
      const [worst] = same.toSorted((a, b) => lackOf(b) - lackOf(a) || badness(b) - badness(a));
      if (!worst) return [];
      const hasFigure = withFigures && (worst.estimate?.value != null || worst.behaviour);
      const more = same.length > 1 ? `, the worst of ${count(same.length)}` : '';
      const text = `${worst.rule} in ${subjectOf(worst)}${hasFigure ? `: ${measuredText(worst)}` : ''}${more}.`;
      return { label: LABELS[tone], text: sentences(text, worst.reason ?? false), tone };
    });
  });
}

/** Who keeps these checks from passing, by the worst that is known. */
export function culpritsOf(checks: readonly Check[]): string {
  const failed = checks.filter(({ decision }) => decision === 'fail');
  const open = checks.filter(({ decision }) => decision === 'inconclusive');
  const arms = [...groupBy(failed.length > 0 ? failed : open, ({ arm }) => arm)];
  const verb = failed.length > 0 ? 'breaks' : 'is not shown to meet';
  if (arms.length > 2)
    return `each of ${listed(arms.map(([arm]) => arm))} ${verb} ${failed.length > 0 ? 'a' : 'every'} rule`;
  return arms.map(([arm, own]) => `${arm} ${verb} ${rulesIn(own)}`).join(', and ');
}

/** What was excused, since a pass does not speak for it. */
function skipFindings({ skipped }: GateResult): Finding[] {
  return [...groupBy(skipped, ({ reason }) => reason)].map(([reason, own]) => {
    const [rules, cells] = (['rule', 'cell'] as const).map((key) =>
      listed([...new Set(own.map((one) => one[key]))], 1),
    );
    return { label: 'skipped', text: `${rules} in ${cells}: ${reason}`.replace(/\w$/, '$&.') };
  });
}

/** A rate that nobody named passes unless it is shown to be past its tolerance, and that must not hide a real fall. */
function worseFindings({ notShownWorse }: GateResult): Finding[] {
  return [...groupBy(notShownWorse.filter(hasWorsened), ({ metric }) => metric)].flatMap(([metric, same]) => {
    const [worst] = same.toSorted((a, b) => badness(b) - badness(a));
    if (!worst) return [];
    const text = `${metric} in ${subjectOf(worst)}: ${measuredText(worst)}. It passes, since it is not shown to be past the tolerance. Add it to --on to demand proof.`;
    return { label: 'worse', text, tone: 'inconclusive' };
  });
}

function gateAnswer(result: GateResult, passed?: string): Answer {
  const { decision, outcome, problems, checks } = result;
  const arms = listed([...new Set(checks.map(({ arm }) => arm))]);
  const more = problems.length > 1 ? `, and has ${plural(problems.length - 1, 'more problem')}` : '';
  const text = {
    'not-valid': () => `${problems[0]?.replace(/^T/, 't').replace(/\.$/, '')}${more}.`,
    pass: () => passed ?? (checks.length > 0 ? `${arms} met ${rulesIn(checks)}.` : 'nothing is shown to be worse.'),
    fail: () => `${culpritsOf(checks)}.`,
    inconclusive: () => `${culpritsOf(checks)}.`,
  }[decision]();
  return { verdict: headline(result), text, tone: outcome === 'not-valid' ? 'fail' : outcome };
}

export function gateBrief(result: GateResult): Brief {
  const { checks, problems, warnings } = result;
  const { rows, ...table } = checksTable(result);
  // Those that passed are the last rows.
  const shown = Math.max(MOST_ROWS, checks.filter(({ decision }) => decision !== 'pass').length);
  const notes =
    rows.length > shown ? [`--verbose shows ${plural(rows.length - shown, 'more check')} that passed.`] : [];
  return {
    tables: [{ ...table, rows: rows.slice(0, shown), notes }],
    findings: [
      ...(problems.length > 1 ? problems.map((text) => ({ text })) : []),
      ...checkFindings(checks, false),
      ...worseFindings(result),
      ...skipFindings(result),
    ],
    warnings,
    answer: gateAnswer(result),
  };
}

/** The run's table, with the gate's findings and answer. A pass is told with the run's figures, its accuracy among them. */
export function gatedRunBrief({ tables }: Brief, gate: GateResult, measured: Answer): Brief {
  return {
    tables,
    findings: [...checkFindings(gate.checks), ...worseFindings(gate), ...skipFindings(gate)],
    warnings: gate.warnings,
    answer: gateAnswer(gate, measured.text),
  };
}
