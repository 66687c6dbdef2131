import type { Feature } from '../../product/feature.js';
import type { trend } from './verb.js';

export type { Trend } from './series.js';
export type { TrendOptions } from './verb.js';

export default { commands: { trend: () => import('./command.js') } } satisfies Feature;

export const loadVerb = async (): Promise<typeof trend> => (await import('./verb.js')).trend;
