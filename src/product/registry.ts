import type { Feature, Features } from './feature.js';

/** A function of the library, as its feature writes it. */
type Verb<Args extends unknown[], Result> = (features: Features, ...args: Args) => Promise<Result>;

const loaders: (() => Promise<{ default: Feature }>)[] = [];

/** Those that features/list.ts has added, in its order. */
export function allFeatures(): Promise<Features> {
  return Promise.all(loaders.map(async (load) => (await load()).default));
}

export function add(load: () => Promise<{ default: Feature }>): void {
  loaders.push(load);
}

/** Adds a feature that has a verb, and returns that verb as the library exports it. */
export function addWithVerb<Args extends unknown[], Result>(
  load: () => Promise<{ default: Feature; loadVerb(): Promise<Verb<Args, Result>> }>,
): (...args: Args) => Promise<Result> {
  add(load);
  return async (...args) => (await (await load()).loadVerb())(await allFeatures(), ...args);
}
