import * as z from 'zod';
import { isRecord } from '../../base/json.js';
import type { Feature } from '../../product/feature.js';
import { type Arm, armSchema } from '../../scenario/arm.js';
import { judgeObserver } from './judge.js';

const judgeSchema = z
  .preprocess((arm) => (isRecord(arm) ? { name: 'judge', ...arm } : arm), armSchema)
  .optional()
  .describe('An arm that says, after the load, whether each attack got what it was after');

/** The scenario's `judge`. */
export type JudgeInput = Partial<Arm>;

declare module '../../scenario/schema.js' {
  interface FeatureKeys {
    judge: typeof judgeSchema;
  }
}

export default { keys: () => ({ judge: judgeSchema }), observer: judgeObserver } satisfies Feature;
