import type { Feature } from '../../product/feature.js';
import { capacityBrief } from './brief.js';
import { CAPACITY_EVENTS } from './events.js';
import { type CapacityFigures, capacityFigures } from './figures.js';
import type { capacity } from './find.js';
import { capacityTables } from './tables.js';
import { capacityWarnings } from './warnings.js';

export type { Capacity } from './figures.js';
export type { CapacityOptions } from './options.js';

declare module '../../figures/summary.js' {
  interface FeatureRunFigures extends CapacityFigures {}
}

export default {
  events: CAPACITY_EVENTS,
  runFigures: capacityFigures,
  warnings: (_, figures) => capacityWarnings(figures),
  tables: capacityTables,
  brief: ({ summary }) => capacityBrief(summary),
  pages: { capacity: () => import('./page.js') },
  commands: { capacity: () => import('./command.js') },
} satisfies Feature;

export const loadVerb = async (): Promise<typeof capacity> => (await import('./find.js')).capacity;
