import * as z from 'zod';
import { defineEvent } from '../../store/event.js';

/** How the rate of a cell was found. */
export const pilotEvent = defineEvent('pilot', {
  cell: z.string(),
  target: z.number(),
  /** What kept the pilot from the target, if anything did. */
  limit: z.enum(['server', 'generator', 'trials']).nullable(),
  /** Those that were made for this target. */
  trials: z.array(z.object({ rate: z.number(), calls: z.number(), meanMs: z.number(), grew: z.boolean() })),
});
