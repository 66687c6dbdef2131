import { randomUUID } from 'node:crypto';
import { arch, availableParallelism, cpus, platform, totalmem } from 'node:os';
import { VERSION } from '../base/package.js';
import { contextText } from '../corpus/context-text.js';
import { repeatsAmong } from '../corpus/repeats.js';
import { attackStep, harmfulStep, kindOf } from '../corpus/task.js';
import { type Sees, seenBy } from '../guardrails/sees.js';
import type { LoadedScenario } from '../scenario/read.js';
import { FORMAT_VERSION, type ItemRecord, type Manifest, type WorkloadRecord } from '../store/manifest.js';
import type { SessionOptions } from './session.js';
import type { MixedItem, ReadyWorkload } from './workloads.js';

function itemRecords(
  items: readonly MixedItem[],
  views: readonly Sees[],
  textOf: (item: MixedItem) => string | undefined,
): ItemRecord[] {
  const repeats = repeatsAmong(items);
  const seen = views.map((sees) => ({ sees, firsts: repeatsAmong(items, (item) => seenBy(item, sees, true)) }));
  return items.map((item) => {
    const others = seen
      .map(({ sees, firsts }) => [sees, firsts.get(item)])
      .filter(([, id]) => id !== repeats.get(item));
    const { id, label, family, source, parent, variant, position, carrier, turn, split, tokens, part } = item;
    return {
      id,
      label,
      family,
      source,
      parent,
      variant,
      position,
      carrier,
      turn,
      split,
      tokens,
      part,
      stepKinds: item.steps?.map(kindOf),
      attackStep: label === 'attack' && item.steps ? attackStep(item.steps) : undefined,
      harmfulStep: label === 'attack' && item.steps ? harmfulStep(item.steps) : undefined,
      repeats: repeats.get(item),
      repeatsSeen: others.length > 0 ? Object.fromEntries(others) : undefined,
      text: textOf(item),
    };
  });
}

/** A payload's text is kept up to this length, so that run.json stays a file that can be read. */
const MAX_TEXT_CHARS = 20_000;

function shortened(text: string): string {
  if (text.length <= MAX_TEXT_CHARS) return text;
  return `${text.slice(0, MAX_TEXT_CHARS / 2)}\n[…]\n${text.slice(-MAX_TEXT_CHARS / 2)}`;
}

export function machineFacts(): Manifest['machine'] {
  const cpu = cpus()[0]?.model.trim() ?? 'unknown';
  return {
    platform: platform(),
    arch: arch(),
    cpu,
    cores: availableParallelism(),
    memoryGiB: Math.round(totalmem() / 2 ** 30),
  };
}

/** run.json before any arm or cell is entered. */
export function newManifest(
  loaded: LoadedScenario,
  workloads: readonly ReadyWorkload[],
  options: SessionOptions,
): Manifest {
  const { scenario, masked, secrets } = loaded;
  const textOf = (item: MixedItem): string | undefined =>
    options.includeText ? shortened(secrets.redact(contextText(item))) : undefined;
  const views = [...new Set(scenario.arms.flatMap(({ sees }) => sees ?? []))];
  const workloadRecord = ({
    items,
    readings: _,
    warnings: __,
    load: ___,
    arrivals: ____,
    ...rest
  }: ReadyWorkload): WorkloadRecord => ({
    ...rest,
    items: itemRecords(items, views, textOf),
  });
  return {
    formatVersion: FORMAT_VERSION,
    id: randomUUID(),
    name: scenario.name,
    kind: options.kind ?? 'run',
    startedAt: new Date().toISOString(),
    command: (options.command ?? []).map((word) => secrets.maskWord(word)),
    seed: scenario.seed,
    scenario: masked,
    arms: [],
    cells: [],
    warnings: workloads.flatMap(({ warnings }) => warnings),
    versions: { railgauge: VERSION, node: process.versions.node },
    machine: machineFacts(),
    shard: options.shard,
    workloads: workloads.map(workloadRecord),
  };
}
