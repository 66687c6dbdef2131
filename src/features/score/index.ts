import type { Feature } from '../../product/feature.js';
import type { score } from './verb.js';

export type { Scores } from './score.js';
export type { ScoreOptions } from './verb.js';

export default { commands: { score: () => import('./command.js') } } satisfies Feature;

export const loadVerb = async (): Promise<typeof score> => (await import('./verb.js')).score;
