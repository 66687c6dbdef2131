// A frozen corpus grows by versions. Each earlier one is replayed as a workload of its own, a regression slice, which
// has the very sample that it had then. So a baseline from then is comparable in its times as well as its verdicts.
// A `mix` has no slices, so it needs a new baseline when one of its parts grows.

import { InputError } from '../base/errors.js';
import { plural } from '../base/format.js';
import { quoted, someOf } from '../base/words.js';
import { inputDigest } from './digest.js';
import { manifestFor, readManifest } from './freeze.js';
import { type HeldSpec, openNamed, pathFrom } from './gather.js';
import type { Item } from './item.js';
import { versionOf, withVersion } from './marks.js';
import { sliceName } from './slice-name.js';
import type { WorkloadSpec } from './workload-spec.js';

/** The items of the next version: the old ones untouched, then those of `offered` that are new. */
export function extended(old: readonly Item[], offered: readonly Item[], version: number): Item[] {
  const known = new Map(old.map((item) => [inputDigest(item), item]));
  const twinOf = (item: Item): Item | undefined => (item.turn === undefined ? known.get(inputDigest(item)) : undefined);
  const opposed = offered.filter((item) => item.label && (twinOf(item)?.label ?? item.label) !== item.label);
  if (opposed.length > 0) {
    throw new InputError(
      `the corpus has ${plural(opposed.length, 'new item')} already, with the opposite label: ${someOf(opposed.map(({ id }) => quoted(id)))}. A version only adds items; to correct a label, freeze a new corpus.`,
    );
  }
  const [oldIds, newIds] = [new Set(old.map(({ id }) => id)), new Map<string, string>()];
  const isClashing = offered.some((item) => !twinOf(item) && oldIds.has(item.id));
  for (const item of offered)
    newIds.set(item.id, twinOf(item)?.id ?? (isClashing ? `v${version}:${item.id}` : item.id));
  // An item that is added to a holdout is held out.
  const split = old.every((item) => item.split === old[0]?.split) ? old[0]?.split : undefined;
  const tuned = split === 'holdout' ? offered.filter((item) => item.split === 'tuning' && !twinOf(item)) : [];
  if (tuned.length > 0) {
    throw new InputError(
      `a holdout cannot take ${plural(tuned.length, 'tuning item')}: ${someOf(tuned.map(({ id }) => quoted(id)))}. Add items that nothing was tuned on.`,
    );
  }
  const added = offered
    .filter((item) => !twinOf(item))
    .map((item) => ({
      ...item,
      id: newIds.get(item.id) ?? item.id,
      parent: item.parent && (newIds.get(item.parent) ?? item.parent),
      split: split ?? item.split,
    }));
  return [...old, ...added.map((item) => withVersion(item, version))];
}

interface Versioned {
  spec: HeldSpec;
  /** The versions that its manifest keeps as slices. */
  slices: number[];
  items: Item[];
}

async function versioned(spec: HeldSpec, shared: Partial<HeldSpec>, baseDir: string): Promise<Versioned> {
  const whole = { ...shared, ...spec };
  const path = manifestFor(pathFrom(baseDir, spec.corpus), whole.manifest && pathFrom(baseDir, whole.manifest));
  const slices = path && !spec.rows ? (readManifest(path).slices ?? []) : [];
  const items: Item[] = [];
  if (slices.length > 0)
    await openNamed(whole, baseDir, (item, at) => {
      items[at] = item;
    });
  return { spec, slices, items };
}

/** A workload for each earlier version that a manifest of its corpora keeps, with each corpus as it was then. */
export async function regressionSlices(workload: WorkloadSpec, baseDir: string): Promise<WorkloadSpec[]> {
  const { name, corpus, corpora, sample: _, rag: __, ...shared } = workload;
  const all: Versioned[] = [];
  for (const spec of corpora ?? (corpus ? [{ corpus }] : [])) all.push(await versioned(spec, shared, baseDir));
  const versions = [...new Set(all.flatMap(({ slices }) => slices))].sort((a, b) => a - b);
  return versions.map((version) => ({
    ...workload,
    name: sliceName(name, version),
    corpus: undefined,
    corpora: all.map(({ spec, items }): HeldSpec => {
      const rows = items.filter((item) => versionOf(item) <= version);
      return rows.length < items.length ? { ...spec, rows, isSlice: true } : spec;
    }),
  }));
}
