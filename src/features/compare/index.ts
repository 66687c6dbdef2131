import type { Feature } from '../../product/feature.js';
import type { compare } from './verb.js';

export type { Comparison } from './compare.js';
export type { CompareOptions } from './verb.js';

export default { commands: { compare: () => import('./command.js') } } satisfies Feature;

export const loadVerb = async (): Promise<typeof compare> => (await import('./verb.js')).compare;
