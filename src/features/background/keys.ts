import * as z from 'zod';
import { nameSchema } from '../../scenario/arm.js';
import { LOAD_LIMITS, positiveWaitSchema, rateSchema } from '../../scenario/load.js';

const entrySchema = z.strictObject(
  {
    arm: nameSchema.describe('The arm that it is sent to, usually one with measure: false'),
    rate: rateSchema(`needs calls a second, a number from ${LOAD_LIMITS.minRate} to 1,000,000`).describe(
      'Calls a second',
    ),
    /**
     * Each call begins with a number of its own, so none is cached.
     * @default The cell's
     */
    workload: z.string().optional().describe('The workload whose items it sends, up to 500 of them'),
    /**
     * `even` puts each call at a random moment of its own interval, so that two steady rates do not keep step.
     * @default `poisson` if the cell's are, else `even`
     */
    arrivals: z.enum(['even', 'poisson']).optional().describe('How its calls are spaced'),
    /** @default Twenty check-call latencies, at least `10s` */
    timeout: positiveWaitSchema.optional().describe('How long one of its calls may take, from when it is due'),
  },
  {
    error: (issue) =>
      issue.code === 'invalid_type' ? 'needs an arm and a rate, as in {arm: app, rate: 5}' : undefined,
  },
);

export type Entry = z.output<typeof entrySchema>;

/**
 * It has no flag.
 *
 * Each entry is sent through every turn of `run`, `capacity` and `faults`, and through pilots. `run` also sends the
 * same calls alone in each round, for as long as a turn or until they have had both 15 s and 100 calls, to show what
 * the cell's arm costs them.
 *
 * - It is single calls, sent by one process to a server that is already up. It takes no tasks, no `start` command, and
 *   no `--workers`, `--shard` or `--closed-loop`.
 * - A cell whose background was not delivered is not valid. If the background falls behind, or over 5% of it fails, the
 *   cell can fail a rule but not pass one, and `compare` and `trend` find nothing from it. In all these cases a step of
 *   `capacity` fails on `background`.
 * - Cells with different backgrounds are not compared.
 */
export const backgroundSchema = z
  .array(entrySchema, { error: 'needs a list, as in [{arm: app, rate: 5}]' })
  .max(10)
  .describe('Load that runs through every turn, such as the main model on the same GPU');
