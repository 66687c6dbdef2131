import type { Feature } from '../../product/feature.js';
import type { choose } from './verb.js';

export type { Candidate } from './candidate.js';
export type { ChoiceResult } from './choice.js';
export type { ChooseOptions } from './verb.js';

export default {
  opening: async (occasion, features) => (await import('./opening.js')).budgetOpening(occasion, features),
  commands: { choose: () => import('./command.js') },
} satisfies Feature;

export const loadVerb = async (): Promise<typeof choose> => (await import('./verb.js')).choose;
