import type * as z from 'zod';
import type { Feature } from '../../product/feature.js';
import { gateExtensions } from './extension.js';
import type { gate } from './gate-stored.js';
import { type GateInput, type GateSpec, gateSchema } from './keys.js';
import { type VerdictFigures, verdictFigures, verdictsSchema } from './verdicts.js';

export { checkFindings, culpritsOf } from './brief.js';
export type { Check } from './check.js';
export { type CheckOrSkip, newCheck, type Rule, type RuleHead, skip } from './check.js';
export { type ComparedShare, comparedShares, type GateExtension, gateExtensions } from './extension.js';
export { familyTimesOf } from './families.js';
export { distinctPairs, pairsOf, repeatedFlag, ruleFlags, runGateFlags, specOf } from './flags.js';
export type { GateResult } from './gate.js';
export { applyGate } from './gate.js';
export { gatedRun } from './gate-run.js';
export type { GateOptions } from './gate-stored.js';
export { type ItemShare, shareChange } from './item-share.js';
export type { GateInput, GateSpec, Scope } from './keys.js';
export { gateSchema } from './keys.js';
export { type Limit, limitCheck, shareCheck, timeCheck } from './limits.js';
export { GATE_EXITS, printGatedRun } from './print.js';
export { type Gate, gateOf } from './rules.js';
export { isOfWorkload, isWithin } from './scope.js';
export { checkedSpec, recordedBlock } from './spec.js';
export { measuredText } from './tables.js';
export { verdictsOf, verdictsSchema } from './verdicts.js';

declare module '../../scenario/schema.js' {
  interface FeatureKeys {
    gate: z.ZodType<GateSpec, GateInput>;
  }
}

declare module '../../figures/summary.js' {
  interface FeatureCellFigures extends VerdictFigures {}
}
declare module '../../figures/stored/digest.js' {
  interface FeatureCellDigest extends VerdictFigures {}
}

export const loadOpening = (): Promise<typeof import('./opening.js')> => import('./opening.js');

export default {
  keys: (features) => ({
    gate: gateSchema(gateExtensions(features)).optional().describe('The rules of `gate` and `run --gate`'),
  }),
  cellFigures: verdictFigures,
  digestKeys: { verdicts: verdictsSchema.optional() },
  opening: async (occasion) => (await loadOpening()).gateOpening(occasion),
  commands: { gate: () => import('./command.js') },
} satisfies Feature;

export const loadVerb = async (): Promise<typeof gate> => (await import('./gate-stored.js')).gate;
