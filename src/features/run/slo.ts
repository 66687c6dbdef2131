import { InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { isRecord } from '../../base/json.js';
import { type Digest, digestSchema } from '../../figures/stored/digest.js';
import type { Summary } from '../../figures/summary.js';
import type { Features } from '../../product/feature.js';
import type { RunResult } from '../../product/measuring.js';
import { runAnswer } from '../../render/terminal-answer.js';
import type { Brief } from '../../render/terminal-brief.js';
import { wrapped } from '../../render/terminal-table.js';
import { boundOf, limitsOf, type Metric } from '../../scenario/metrics.js';
import {
  applyGate,
  type Check,
  checkedSpec,
  checkFindings,
  culpritsOf,
  gateOf,
  gateSchema,
  measuredText,
} from '../gate/index.js';

const MAX_LINES = 8;
const HEADLINES = { pass: 'SLO met', fail: 'SLO not met', inconclusive: 'SLO not shown to be met' } as const;
const NO_EXIT_CODE = 'An slo does not set the exit code; a gate does.';

type Miss = Pick<Check, 'decision'> & { text: string; check?: Check };

/** One limit, held as a gate would hold it. */
function findingsOf(run: Digest, metric: Metric, limit: unknown): Miss[] {
  if (String(limit).includes('${')) {
    const text = `slo.${metric} reads the environment, which a run does not store. Give it as --${boundOf(metric)}.`;
    return [{ decision: 'inconclusive', text }];
  }
  try {
    const spec = checkedSpec(gateSchema([]), { [boundOf(metric)]: { [metric]: limit } }, () => `slo.${metric}`);
    const { problems, checks } = applyGate(gateOf(spec), { run });
    return [
      ...problems.map((text): Miss => ({ decision: 'inconclusive', text })),
      ...checks.map((check) => ({
        check,
        decision: check.decision,
        text: `${check.cell} ${check.decision === 'fail' ? 'breaks' : 'may break'} ${check.rule}: measured ${measuredText(check)}.`,
      })),
    ];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [{ decision: 'inconclusive', text: error.message }];
  }
}

/** What keeps a run from meeting its scenario's `slo`, the worst first. Undefined if it has none, or is no plain run. */
function missesOf(summary: Summary, features: Features): Miss[] | undefined {
  const { slo } = summary.scenario;
  const limits = limitsOf(isRecord(slo) ? slo : {});
  if (limits.length === 0 || summary.kind !== 'run' || summary.shard) return undefined;
  const run = digestSchema(features).parse(summary);
  const all = limits.flatMap(([metric, limit]) => findingsOf(run, metric, limit));
  return ['fail', 'inconclusive'].flatMap((kind) => all.filter(({ decision }) => decision === kind));
}

const decisionOf = (misses: readonly Miss[]): Check['decision'] => misses[0]?.decision ?? 'pass';

export function sloVerdict(
  { folder, summary }: Omit<RunResult, 'interrupted'>,
  features: Features,
): string | undefined {
  const misses = missesOf(summary, features);
  if (!misses) return undefined;
  const texts = [...new Set(misses.map(({ text }) => text))];
  const more = texts.length > MAX_LINES ? [`And ${count(texts.length - MAX_LINES)} more.`] : [];
  return [
    `${HEADLINES[decisionOf(misses)]}.`,
    ...[...texts.slice(0, MAX_LINES), ...more].map((text) => `  ${wrapped(text, '    ')}`),
    wrapped(`${NO_EXIT_CODE} For more: railgauge choose ${folder}`, '  '),
  ].join('\n');
}

export function sloBrief({ summary }: Omit<RunResult, 'interrupted'>, features: Features): Partial<Brief> | undefined {
  const misses = missesOf(summary, features);
  if (!misses) return undefined;
  const decision = decisionOf(misses);
  const checks = misses.flatMap(({ check }) => check ?? []);
  const usual = runAnswer(summary, features);
  // The warnings say why a run is not valid.
  const problems = misses.flatMap(({ check, text }) => (check || text.startsWith('The run ') ? [] : text));
  const why = checks.length > 0 ? `${culpritsOf(checks)}.` : usual.text;
  return {
    findings: [...checkFindings(checks), ...[...new Set(problems)].map((text) => ({ text }))],
    hint: decision === 'pass' ? undefined : NO_EXIT_CODE,
    answer: { verdict: HEADLINES[decision], text: why, tone: decision },
  };
}
