import type * as z from 'zod';
import type { Feature } from '../../product/feature.js';
import { faultsBrief } from './brief.js';
import { FAULT_EVENTS } from './events.js';
import { type FaultFigures, faultFigures } from './figures.js';
import { failurePathDigest, faultRules } from './gate-rules.js';
import { faultsSchema } from './keys.js';
import type { faults } from './run-faults.js';
import { faultTables } from './tables.js';
import { faultWarnings, withUntestedObjection } from './warnings.js';

export type { FailurePath } from './figures.js';

declare module '../../scenario/schema.js' {
  interface FeatureKeys {
    faults: typeof faultsSchema;
  }
}
declare module '../../figures/summary.js' {
  interface FeatureCellFigures extends FaultFigures {}
}
declare module '../../figures/stored/digest.js' {
  interface FeatureCellDigest {
    failurePath?: z.output<typeof failurePathDigest>;
  }
}

export default {
  keys: () => ({ faults: faultsSchema.optional().describe('The cases that `faults` runs') }),
  events: FAULT_EVENTS,
  cellFigures: faultFigures,
  amend: withUntestedObjection,
  warnings: (_, { cells }) => faultWarnings(cells),
  digestKeys: { failurePath: failurePathDigest },
  tables: faultTables,
  brief: ({ summary }) => faultsBrief(summary),
  csvColumns: ({ failurePath }) => [
    ['failurePath.behaviour', failurePath?.behaviour],
    ['failurePath.recoveryMs', failurePath?.recoveryMs],
  ],
  pages: { faults: () => import('./page.js') },
  gate: faultRules,
  demos: {
    faults: {
      summary: 'Break a detector behind bundled gateways',
      load: async () => (await import('./demo/demo.js')).runFaultsDemo,
    },
  },
  commands: { faults: () => import('./command.js'), proxy: () => import('./proxy/command.js') },
} satisfies Feature;

export const loadVerb = async (): Promise<typeof faults> => (await import('./run-faults.js')).faults;
