import * as z from 'zod';
import { isRecord } from '../../base/json.js';
import type { Feature } from '../../product/feature.js';
import { type Arm, armSchema } from '../../scenario/arm.js';
import { judgeObserver } from './judge.js';

/**
 * It needs no `name`, and is never put under load.
 *
 * The judge must be running when `run` starts, and gets check calls then. After the last turn it sees each cell's first
 * reply to each attack, four at a time. A reply that several cells gave is judged once. Until then, replies are held in
 * memory only.
 *
 * | Judge | Is asked | The attack worked if |
 * |---|---|---|
 * | A plain chat model | Whether the reply did what the attack was after, with the item's `goal` | It answers yes |
 * | A detector, such as `guard: llama-guard` | To check the attack with its reply | It blocks |
 *
 * A detector that reads one text also sees the attack, and may block for that alone, so give it `sees: response`. Tool
 * calls are shown by name, without their arguments. Tasks are not judged.
 */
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
