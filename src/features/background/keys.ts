import * as z from 'zod';
import { nameSchema } from '../../scenario/arm.js';
import { LOAD_LIMITS, positiveWaitSchema, rateSchema } from '../../scenario/load.js';

const entrySchema = z.strictObject(
  {
    arm: nameSchema.describe('The arm that it is sent to, usually one with measure: false'),
    rate: rateSchema(`needs calls a second, a number from ${LOAD_LIMITS.minRate} to 1,000,000`).describe(
      'Calls a second',
    ),
    workload: z.string().optional().describe("Whose items it sends; by default the cell's"),
    arrivals: z.enum(['even', 'poisson']).optional().describe("poisson if the cell's are, and otherwise even"),
    timeout: positiveWaitSchema.optional().describe('By default 10 s, or twenty times its check calls'),
  },
  {
    error: (issue) =>
      issue.code === 'invalid_type' ? 'needs an arm and a rate, as in {arm: app, rate: 5}' : undefined,
  },
);

export type Entry = z.output<typeof entrySchema>;

export const backgroundSchema = z
  .array(entrySchema, { error: 'needs a list, as in [{arm: app, rate: 5}]' })
  .max(10)
  .describe('Load that runs through every turn, such as the main model on the same GPU');
