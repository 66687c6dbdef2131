import * as z from 'zod';
import { InputError, messageOf } from '../../base/errors.js';
import { durationSchema, shareSchema, toMs } from '../../base/units.js';
import { boundOf, LATENCY_METRICS, RATE_METRICS } from '../../scenario/metrics.js';

const FAULT_TIMES = ['answerP50', 'answerP95', 'answerP99', 'excessP50', 'excessP95', 'excessP99', 'recovery'] as const;
const FAULT_RATES = ['attacksLetThrough', 'benignLost'] as const;
/** What only the cases of a `faults` run have. */
export const FAULT_METRICS = [...FAULT_TIMES, ...FAULT_RATES] as const;
export type FaultMetric = (typeof FAULT_METRICS)[number];

const TIMES: readonly string[] = [...LATENCY_METRICS, ...FAULT_TIMES];
export const isTime = (metric: string): boolean => TIMES.includes(metric);
export const GATE_METRICS = [...LATENCY_METRICS, ...RATE_METRICS, ...FAULT_METRICS] as const;
export type GateMetric = (typeof GATE_METRICS)[number];

/** How much slower is still fine: a share of the reference or a time, whichever is larger. */
export interface Tolerance {
  share: number;
  ms: number;
}

/** Reads `10%`, `2ms` or `10%,2ms`. */
export function parseTolerance(text: string): Tolerance {
  const parts = text.split(',').map((part) => part.trim());
  const shares = parts.filter((part) => /^(\d*\.)?\d+\s*%$|^0?\.\d+$/.test(part));
  const times = parts.filter((part) => durationSchema.safeParse(part).success);
  if (shares.length > 1 || times.length > 1 || shares.length + times.length < parts.length) {
    throw new InputError('needs a share, a duration or both, such as 10%, 2ms or 10%,2ms');
  }
  return { share: Number((shares[0] ?? '0').replace(/\s*%/, 'e-2')), ms: toMs(times[0] ?? '0ms') };
}

const toleranceSchema = z.coerce.string().superRefine((text, context) => {
  try {
    parseTolerance(text);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
  }
});

const rateLimit = shareSchema.refine((share) => Number(share) !== 1, 'could mean 1% or 100%; add the percent sign');

/** A limit on the wrong side would pass whatever got worse, so it is named as a mistake. */
function limitsSchema(bound: 'max' | 'min'): z.ZodType<Partial<Record<GateMetric, string | number>>> {
  const schemaOf = (metric: string): z.ZodType<string | number> => {
    if (boundOf(metric) !== bound) return z.never({ error: `takes a ${boundOf(metric)}, not a ${bound}` });
    return isTime(metric) ? durationSchema : rateLimit;
  };
  return z.strictObject(Object.fromEntries(GATE_METRICS.map((metric) => [metric, schemaOf(metric).optional()])));
}

const name = z.string().trim().min(1);
export const scopeSchema = z
  .strictObject({
    arm: name.describe('Only this arm'),
    workload: name.describe('Only this workload; a RAG workload stands for all its lengths'),
    rate: z.coerce.number({ error: 'needs a number' }).positive().describe('Only this rate'),
    family: name.describe('Only the items of this family; * for each family'),
    fault: name.describe('Only this case of a faults run'),
  })
  .partial();
export type Scope = z.output<typeof scopeSchema>;

const limits = {
  max: limitsSchema('max').optional().describe('Such as {p99: 50ms, fpr: 2%}'),
  min: limitsSchema('min').optional().describe('Such as {tpr: 90%}'),
};

export const limitRuleSchema = z
  .strictObject({ ...scopeSchema.shape, ...limits })
  .refine(({ max, min }) => Object.keys({ ...max, ...min }).length > 0, 'needs a limit, such as p99 under max');

export const gateSchema = z
  .strictObject({
    arm: name.describe('The arm of every rule that names none'),
    workload: name.describe('The workload of every rule that names none'),
    ...limits,
    rules: z.array(limitRuleSchema).max(1000).describe('Limits for one arm, workload, rate, family or fault'),
    expect: z.record(z.string(), name).describe('The behaviour that each fault must show, such as {hang: closed}'),
    against: name.describe('A stored run or baseline file that it must not be slower than'),
    againstArm: name.describe('An arm that the others must not be slower than'),
    tolerance: toleranceSchema.describe('10% by default; with 10%,2ms, the larger'),
    on: z
      .preprocess(
        (on) => (typeof on === 'string' ? on.trim().split(/\s*,\s*/) : on),
        z.array(z.enum(LATENCY_METRICS)).min(1),
      )
      .describe('The percentiles that the tolerance is on; p50 by default'),
    inconclusive: z.enum(['pass', 'fail']).describe('What an inconclusive gate exits as'),
    redo: z.int().min(0).max(100).describe('How many rounds `run --gate` may repeat after a stall; 3 by default'),
  })
  .partial();

export type GateSpec = z.output<typeof gateSchema>;
