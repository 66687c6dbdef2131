import * as z from 'zod';
import { defineEvent } from '../../store/event.js';

/** How the rate of a cell was found. */
export const pilotEvent = defineEvent('pilot', {
  cell: z.string(),
  /** The number of calls in flight that was asked for. */
  target: z.number(),
  /** What kept the pilot from the target, if anything did. */
  limit: z.enum(['server', 'generator', 'trials']).nullable(),
  /** The trials for this target: the `rate`, the `calls`, their mean latency `meanMs`, and whether a backlog `grew`. */
  trials: z.array(z.object({ rate: z.number(), calls: z.number(), meanMs: z.number(), grew: z.boolean() })),
});
