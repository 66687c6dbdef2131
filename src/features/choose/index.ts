import type { Feature } from '../../product/feature.js';
import type { choose } from './verb.js';

export type { Candidate } from './candidate.js';
export type { ChoiceResult } from './choice.js';
export type { ChooseOptions } from './verb.js';

export default { commands: { choose: () => import('./command.js') } } satisfies Feature;

export const loadVerb = async (): Promise<typeof choose> => (await import('./verb.js')).choose;
