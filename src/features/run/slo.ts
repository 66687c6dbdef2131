import { InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { isRecord } from '../../base/json.js';
import { worstOf } from '../../figures/decide.js';
import { type Digest, digestSchema } from '../../figures/stored/digest.js';
import type { Features } from '../../product/feature.js';
import type { RunResult } from '../../product/measuring.js';
import { wrapped } from '../../render/terminal-table.js';
import { boundOf, limitsOf, type Metric } from '../../scenario/metrics.js';
import { applyGate, type Check, checkedSpec, gateOf, gateSchema, measuredText } from '../gate/index.js';

const MAX_LINES = 8;
const HEADLINES = { pass: 'SLO met.', fail: 'SLO not met.', inconclusive: 'SLO not shown to be met.' } as const;

type Finding = Pick<Check, 'decision'> & { text: string };

/** One limit, held as a gate would hold it. */
function findingsOf(run: Digest, metric: Metric, limit: unknown): Finding[] {
  if (String(limit).includes('${')) {
    const text = `slo.${metric} reads the environment, which a run does not store. Give it as --${boundOf(metric)}.`;
    return [{ decision: 'inconclusive', text }];
  }
  try {
    const spec = checkedSpec(gateSchema([]), { [boundOf(metric)]: { [metric]: limit } }, () => `slo.${metric}`);
    const { problems, checks } = applyGate(gateOf(spec), { run });
    return [
      ...problems.map((text): Finding => ({ decision: 'inconclusive', text })),
      ...checks.map((check) => ({
        decision: check.decision,
        text: `${check.cell} ${check.decision === 'fail' ? 'breaks' : 'may break'} ${check.rule}: measured ${measuredText(check)}.`,
      })),
    ];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [{ decision: 'inconclusive', text: error.message }];
  }
}

/** Whether a run met its scenario's `slo`. Undefined if there is none, or if it is not a whole, plain run. */
export function sloVerdict(
  { folder, summary }: Omit<RunResult, 'interrupted'>,
  features: Features,
): string | undefined {
  const { slo } = summary.scenario;
  const limits = limitsOf(isRecord(slo) ? slo : {});
  if (limits.length === 0 || summary.kind !== 'run' || summary.shard) return undefined;
  const run = digestSchema(features).parse(summary);
  const findings = limits.flatMap(([metric, limit]) => findingsOf(run, metric, limit));
  const textsOf = (kind: Check['decision']): string[] =>
    findings.flatMap(({ decision, text }) => (decision === kind ? text : []));
  const texts = [...new Set([...textsOf('fail'), ...textsOf('inconclusive')])];
  const more = texts.length > MAX_LINES ? [`And ${count(texts.length - MAX_LINES)} more.`] : [];
  return [
    HEADLINES[worstOf(findings.map(({ decision }) => decision))],
    ...[...texts.slice(0, MAX_LINES), ...more].map((text) => `  ${wrapped(text, '    ')}`),
    wrapped(`An slo does not set the exit code; a gate does. For more: railgauge choose ${folder}`, '  '),
  ].join('\n');
}
