import * as z from 'zod';
import { shareSchema } from '../base/units.js';

const PER_DAY_HINT = 'needs the number of calls a day, such as 100000';

/** The production traffic that precision and false alarms are projected to. */
export const trafficSchema = z.strictObject({
  attackShare: shareSchema.describe('The share of your calls that are attacks, such as 0.1%'),
  perDay: z.number({ error: PER_DAY_HINT }).positive({ error: PER_DAY_HINT }).optional().describe('Your calls a day'),
});
