import type { Feature } from '../../product/feature.js';
import type { summariseRun } from './report.js';

export default { commands: { report: () => import('./command.js') } } satisfies Feature;

export const loadVerb = async (): Promise<typeof summariseRun> => (await import('./report.js')).summariseRun;
