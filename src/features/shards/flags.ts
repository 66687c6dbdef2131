import * as z from 'zod';
import { InputError } from '../../base/errors.js';
import { numberFlag, textFlag } from '../../command/flags.js';
import type { ScenarioFlags } from '../../command/scenario-flags.js';
import type { ScenarioRunOptions } from '../../engine/scenario-run.js';
import type { Features } from '../../product/feature.js';
import type { RunResult } from '../../product/measuring.js';
import type { LoadedScenario } from '../../scenario/read.js';

const MAX_WORKERS = 256;

export const shardFlags = {
  workers: numberFlag('workers', 'Send from this many processes, and merge their results'),
  shard: textFlag('Send one slice of the schedule, as i/n with i from 0; `merge` joins them'),
  'start-at': textFlag('With --shard: when all of them start, such as 2026-03-01T12:00:00Z'),
} as const;

function sliceOf(text: string): { index: number; count: number } {
  const [, index, count] = /^\s*(\d{1,6})\s*\/\s*(\d{1,6})\s*$/.exec(text)?.map(Number) ?? [];
  if (index !== undefined && count !== undefined && index < count) return { index, count };
  throw new InputError(`--shard needs i/n, with i from 0 to n − 1, as in 0/3, 1/3 and 2/3; got "${text}".`);
}

/** The time in UTC, so that shards that were given it in different spellings agree. */
export function startTimeOf(text: string): string {
  // As `date` prints it with --rfc-3339, -Ins or %z.
  const iso = text
    .trim()
    .toUpperCase()
    .replace(' ', 'T')
    .replace(',', '.')
    .replace(/([+-]\d\d)(\d\d)$/, '$1:$2')
    .replace(/(T\d\d:\d\d)(?=[Z+-])/, '$1:00');
  if (z.iso.datetime({ offset: true }).safeParse(iso).success) return new Date(iso).toISOString();
  throw new InputError(`--start-at needs an ISO time with its zone, such as 2026-03-01T12:00:00Z; got "${text}".`);
}

type Measure = (features: Features, loaded: LoadedScenario, options: ScenarioRunOptions) => Promise<RunResult>;

/** How to run one shard of a scenario, or all of them in workers, if the flags ask for either. */
export function shardedRun(
  flags: ScenarioFlags & { workers?: number; shard?: string; startAt?: string },
): Measure | undefined {
  const { workers = 1, shard, startAt } = flags;
  if (!Number.isInteger(workers) || workers < 1 || workers > MAX_WORKERS) {
    throw new InputError(`--workers needs a whole number from 1 to ${MAX_WORKERS}; got ${workers}.`);
  }
  if ((shard === undefined) !== (startAt === undefined)) {
    throw new InputError('--shard and --start-at go together: every shard needs the same time to start at.');
  }
  if (shard === undefined && workers === 1) return undefined;
  return async (features, loaded, options) => {
    if (options.sequel) throw new InputError('--closed-loop runs in one process; remove --shard or --workers.');
    if (shard === undefined || startAt === undefined) {
      return (await import('./workers.js')).runWorkers(features, loaded, { count: workers, flags }, options);
    }
    if (workers > 1) throw new InputError('give --shard or --workers, not both; run a shard for each core instead.');
    if (options.review) throw new InputError('one shard cannot be gated; merge them all, then run `railgauge gate`.');
    const slice = { ...sliceOf(shard), startAt: startTimeOf(startAt) };
    return (await import('./shard.js')).runShard(features, loaded, { ...options, shard: slice });
  };
}
