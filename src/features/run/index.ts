import type { Feature } from '../../product/feature.js';
import type { run } from './run.js';
import { sloBrief, sloVerdict } from './slo.js';

export { type RunOptions, runScenario } from './run.js';

export default {
  brief: sloBrief,
  closing: sloVerdict,
  commands: { run: () => import('./command.js') },
} satisfies Feature;

export const loadVerb = async (): Promise<typeof run> => (await import('./run.js')).run;
