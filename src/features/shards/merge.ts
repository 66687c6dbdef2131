import { createWriteStream } from 'node:fs';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { fileError, InputError } from '../../base/errors.js';
import { parseJson, toJson } from '../../base/json.js';
import type { Features } from '../../product/feature.js';
import { type RunResult, reportOn } from '../../product/measuring.js';
import { isEvent, type RunEvent } from '../../store/event.js';
import { createFolder, FILES, writeWhole } from '../../store/folder.js';
import type { Manifest } from '../../store/manifest.js';
import { linesOf, readManifest, runFolder } from '../../store/read-run.js';
import { mergeEvents, type ShardLog } from './merge-events.js';

const MISSING_NAMED = 10;

export type Shard = NonNullable<Manifest['shard']> & {
  folder: string;
  manifest: Manifest;
};

/** What merging needs of run.json, beyond what every reader checks. */
const shardManifest = z.object({
  shard: z
    .object({ index: z.int().nonnegative(), count: z.int(), startAt: z.string() })
    .refine(({ index, count }) => index < count),
  name: z.string(),
  command: z.array(z.string()),
  versions: z.object({}),
  scenario: z.object({}),
});

/** What the shards of one run have in common. Paths and machines may differ. */
function likenessOf({ manifest, count, startAt }: Shard): Record<string, unknown> {
  const { versions, seed, scenario, workloads, arms, cells } = manifest;
  return {
    'number of shards': count,
    'railgauge version': versions.railgauge,
    seed,
    arms: scenario.arms,
    judge: scenario.judge,
    items: workloads.map(({ name, sampleSha256 }) => [name, sampleSha256]),
    load: cells,
    'cache salting': arms.map(({ cacheControl }) => cacheControl),
    'start time': startAt,
  };
}

function readShard(path: string): Shard {
  const folder = runFolder(path);
  const manifest = readManifest(folder);
  if (!manifest.shard) {
    throw new InputError(`${folder} is a whole run, not a shard; merge joins the folders of \`run --shard\`.`);
  }
  const [damage] = shardManifest.safeParse(manifest).error?.issues ?? [];
  if (damage) throw new InputError(`${join(folder, FILES.manifest)}: this is damaged, at ${damage.path.join('.')}.`);
  return { ...manifest.shard, folder, manifest };
}

function assertAlike(shard: Shard, first: Shard): void {
  const wanted = likenessOf(first);
  for (const [what, value] of Object.entries(likenessOf(shard))) {
    if (isDeepStrictEqual(value, wanted[what])) continue;
    const both = typeof value === 'object' ? `see ${FILES.manifest}` : `${wanted[what]} and ${value}`;
    throw new InputError(
      `${first.folder} and ${shard.folder} are not shards of one run: they differ in their ${what} (${both}). ` +
        'Give every shard the same scenario, flags and --start-at.',
    );
  }
}

/** The shards in order. Throws unless they are all those of one run, each once. */
export function readShards(paths: readonly string[]): [Shard, ...Shard[]] {
  const [first, ...rest] = paths.map(readShard).sort((a, b) => a.index - b.index);
  if (!first) throw new InputError('name the folders of the shards.');
  const folders = new Map([[first.index, first.folder]]);
  for (const shard of rest) {
    assertAlike(shard, first);
    const other = folders.get(shard.index);
    // Told to "keep one" of the same folder, a user might delete the only copy.
    if (other && resolve(other) === resolve(shard.folder)) {
      throw new InputError(`shard ${shard.index} is repeated: ${other} is named twice; name it once.`);
    }
    if (other) throw new InputError(`shard ${shard.index} is repeated, in ${other} and ${shard.folder}; keep one.`);
    folders.set(shard.index, shard.folder);
  }
  const missing: number[] = [];
  for (let index = 0; index < first.count && missing.length < MISSING_NAMED; index++) {
    if (!folders.has(index)) missing.push(index);
  }
  if (missing.length === 0) return [first, ...rest];
  const more = first.count - folders.size - missing.length;
  throw new InputError(
    `${missing.length > 1 ? 'shards' : 'shard'} ${missing.join(', ')}${more > 0 ? ` and ${more} more` : ''} of ` +
      `${first.count} ${missing.length > 1 ? 'are' : 'is'} missing (they count from 0). Name every shard's folder; ` +
      'if one never ran, the server did not get the stated load, so run them all again.',
  );
}

/** A shard that was killed leaves its last line unfinished, which must not run into the next shard's first. */
async function* callLines(shards: readonly Shard[]): AsyncGenerator<string> {
  for (const { folder } of shards) {
    for await (const lines of linesOf(join(folder, FILES.calls))) if (lines.length > 0) yield `${lines.join('\n')}\n`;
  }
}

/** Damaged lines are passed on as they are, so that the merged run reports them. */
async function* eventLines(shards: readonly Shard[]): AsyncGenerator<string> {
  const logs: ShardLog[] = [];
  for (const { folder, manifest } of shards) {
    const events: RunEvent[] = [];
    for await (const lines of linesOf(join(folder, FILES.events))) {
      for (const line of lines) {
        const event = parseJson(line);
        if (isEvent(event)) events.push(event);
        else yield `${line}\n`;
      }
    }
    logs.push({ manifest, events });
  }
  for (const event of mergeEvents(logs)) yield `${JSON.stringify(event)}\n`;
}

const SLICE_FLAG = /^--(shard|start-at)(=|$)/;

/** Writes the logs and run.json of the whole run into `folder`. Every call line is copied as it is. */
export async function writeMerged(shards: readonly [Shard, ...Shard[]], folder: string): Promise<void> {
  const { manifest, startAt } = shards[0];
  const command = manifest.command.filter(
    (word, index, words) => !SLICE_FLAG.test(word) && !['--shard', '--start-at'].includes(words[index - 1] ?? ''),
  );
  try {
    await pipeline(callLines(shards), createWriteStream(join(folder, FILES.calls), { flags: 'wx' }));
    await pipeline(eventLines(shards), createWriteStream(join(folder, FILES.events), { flags: 'wx' }));
    writeWhole(join(folder, FILES.manifest), toJson({ ...manifest, startedAt: startAt, command, shard: undefined }));
  } catch (error) {
    throw fileError(folder, error);
  }
}

/** Joins the folders of all the shards of one run into an ordinary run folder: `out`, or one under reports/. */
export async function mergeRuns(features: Features, paths: readonly string[], out?: string): Promise<RunResult> {
  const shards = readShards(paths);
  const folder = createFolder(out, shards[0].manifest.name);
  await writeMerged(shards, folder);
  return reportOn(features, folder);
}
