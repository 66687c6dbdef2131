import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { InputError } from '../base/errors.js';
import { groupBy } from '../base/lists.js';
import { didYouMean } from '../base/nearest.js';
import { toMs } from '../base/units.js';
import { buildWorkloads } from '../corpus/build-workloads.js';
import type { HeldSpec } from '../corpus/gather.js';
import { regressionSlices } from '../corpus/versions.js';
import type { SizedItem, Workload } from '../corpus/workload.js';
import type { Arrivals } from '../load/schedule.js';
import { type Load, overrideLoad } from '../scenario/load.js';
import type { LoadedScenario } from '../scenario/read.js';
import { readTrace, type Trace } from '../scenario/trace.js';
import { seededRandom } from '../stats/random.js';
import type { CellPlan } from '../store/manifest.js';
import type { CellMarks } from '../store/purpose.js';
import { interleave } from './order.js';

export interface MixedItem extends SizedItem {
  part?: string;
}

/** A workload with the load that the scenario puts it under. */
export interface ReadyWorkload extends Workload {
  items: MixedItem[];
  load: Load;
  /** Undefined when the scenario leaves them to the command's default. */
  arrivals: Arrivals | undefined;
  /** False for one that gets no cells. */
  measure?: boolean;
  /** Copied to the plan of each of its cells. */
  marks?: CellMarks;
  /** Set by an observer that sends load of its own: the time that it adds to a turn of one of so many cells. */
  asideMs?(plan: CellPlan, turnMs: number, cells: number): number;
}

export const strataOf = (items: readonly MixedItem[]): string[] =>
  items.map(({ part, label, family, position }) => JSON.stringify([part, label, family, position]));

/** `count` items over all strata, and the rest of any conversation that the last of them begins. */
function partOf({ name, items }: Workload, count: number, seed: number): SizedItem[] {
  const conversationOf = (item: SizedItem): string | undefined => (item.turn === undefined ? undefined : item.parent);
  const conversations = groupBy(items, conversationOf);
  const chosen = new Set<SizedItem>();
  for (const index of interleave(strataOf(items), seededRandom(seed, 'mix', name))) {
    const item = items[index];
    if (chosen.size >= count) break;
    if (item) for (const turn of conversations.get(conversationOf(item) ?? '') ?? [item]) chosen.add(turn);
  }
  return items.filter((item) => chosen.has(item));
}

/** As many items as the weights allow without sending any twice in a pass, which a cache would reward. */
function mixOf(name: string, weights: Record<string, number>, earlier: readonly Workload[], seed: number): Workload {
  const names = earlier.map((workload) => workload.name);
  const parts = Object.entries(weights).map(([part, weight]) => {
    const workload = earlier.find((candidate) => candidate.name === part);
    if (workload) return { workload, weight };
    throw new InputError(
      `the mix ${name} names "${part}", which is no workload listed before it. ${didYouMean(part, names)}`,
    );
  });
  const itemsPerWeight = Math.min(...parts.map(({ workload, weight }) => workload.items.length / weight));
  const items = parts.flatMap(({ workload, weight }) => {
    const count = Math.round(weight * itemsPerWeight);
    if (count === 0)
      throw new InputError(`the mix ${name} leaves ${workload.name} no item; raise its weight or the others' samples.`);
    return partOf(workload, count, seed).map((item) => ({
      ...item,
      id: `${workload.name}/${item.id}`,
      parent: item.parent ?? item.id,
      part: workload.name,
    }));
  });
  const recipe = JSON.stringify([parts.map(({ workload }) => workload.sampleSha256), items.map(({ id }) => id)]);
  const corpora = new Map(parts.flatMap(({ workload }) => workload.corpora.map((corpus) => [corpus.sha256, corpus])));
  const shares = parts.map(
    ({ workload }) => `${items.filter(({ part }) => part === workload.name).length} of ${workload.name}`,
  );
  return {
    name,
    items,
    corpora: [...corpora.values()],
    sampleSha256: createHash('sha256').update(recipe).digest('hex'),
    tokenizer: parts[0]?.workload.tokenizer ?? '',
    readings: [`${name}: a mix of ${shares.join(' and ')}.`],
    warnings: [],
  };
}

async function arrivalsOf({ arrivals }: Load, baseDir: string): Promise<Arrivals | Trace | undefined> {
  if (typeof arrivals !== 'object') return arrivals && { kind: arrivals };
  if ('burst' in arrivals) return { kind: 'bursts', size: arrivals.burst, overMs: toMs(arrivals.over ?? '0s') };
  return readTrace(resolve(baseDir, arrivals.trace), arrivals);
}

/** `withSlices` adds the earlier versions of a corpus that has been extended. */
export async function readyWorkloads(
  { scenario, baseDir, given }: LoadedScenario,
  withSlices = false,
): Promise<ReadyWorkload[]> {
  const { seed } = scenario;
  const ready: ReadyWorkload[] = [];
  for (const { load: own, mix, items, measure, ...spec } of scenario.workloads) {
    if (items) {
      const place = String(items[0]);
      const corpus: HeldSpec = { corpus: place, name: 'items', rows: given.get(place) as unknown[] };
      spec.corpora = [corpus];
    }
    const load = overrideLoad(scenario.load, own);
    const arrivals = await arrivalsOf(load, baseDir);
    const built = mix ? [mixOf(spec.name, mix, ready, seed)] : await buildWorkloads(spec, { seed, baseDir });
    for (const slice of withSlices && measure !== false ? await regressionSlices(spec, baseDir) : []) {
      // The whole has given the readings and the warnings.
      const readings = [`${slice.name} is a regression slice: ${spec.name} as it was at that version.`];
      const earlier = await buildWorkloads(slice, { seed, baseDir });
      built.push(...earlier.map((workload) => ({ ...workload, readings, warnings: [] })));
    }
    for (const workload of built) {
      if (ready.some(({ name }) => name === workload.name)) {
        throw new InputError(`two workloads are named ${workload.name}; rename one.`);
      }
      const readings = arrivals && 'reading' in arrivals ? [...workload.readings, arrivals.reading] : workload.readings;
      ready.push({ ...workload, readings, load, arrivals, ...(measure === false && { measure }) });
    }
  }
  return ready;
}
