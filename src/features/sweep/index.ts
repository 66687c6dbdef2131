import * as z from 'zod';
import { listFlag } from '../../command/scenario-flags.js';
import type { Feature } from '../../product/feature.js';
import { pilotEvent } from './events.js';
import { type InFlightFigures, inFlightWarnings, withTarget } from './figures.js';
import { inFlightSchema } from './keys.js';
import { InFlightPlanner } from './planner.js';
import { sweepTables } from './tables.js';

export const inFlightFlags = {
  'in-flight': listFlag('in-flight', 'Instead of --rate: calls in flight on average, such as 1,8,32'),
} as const;

declare module '../../scenario/load.js' {
  interface FeatureLoadKeys {
    inFlight: typeof inFlightSchema;
  }
}

declare module '../../figures/summary.js' {
  interface FeatureCellFigures extends InFlightFigures {}
}

declare module '../../figures/stored/digest.js' {
  interface FeatureCellDigest extends InFlightFigures {}
}

export default {
  loadKeys: { inFlight: inFlightSchema },
  planner: (session) => new InFlightPlanner(session),
  events: [pilotEvent],
  amend: withTarget,
  digestKeys: { pastCapacity: z.boolean().optional() },
  warnings: (run, { cells }) => inFlightWarnings(run, cells),
  tables: sweepTables,
  // It was measured under a lighter load than its row names.
  briefRow: ({ pastCapacity }) => (pastCapacity ? { withheld: 'past capacity' } : undefined),
  section: () => import('./chart.js'),
  csvColumns: ({ inFlight: { target }, pastCapacity = false }) =>
    target === undefined
      ? []
      : [
          ['inFlight.target', target],
          ['pastCapacity', pastCapacity],
        ],
} satisfies Feature;
