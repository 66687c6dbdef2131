import * as z from 'zod';
import { InputError } from '../../base/errors.js';
import { packageFile } from '../../base/package.js';
import { numberFlag, textFlag } from '../../command/flags.js';
import type { ScenarioFlags } from '../../command/scenario-flags.js';
import type { RunResult } from '../../engine/experiment.js';
import { type RunOptions, runScenario } from '../../engine/scenario-run.js';
import type { LoadedScenario } from '../../scenario/read.js';
import { runShard } from './shard.js';

const MAX_WORKERS = 256;

export const shardFlags = {
  workers: numberFlag('workers', 'Send from this many processes, and merge their results'),
  shard: textFlag('Send one slice of the schedule, as i/n with i from 0; see merge'),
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

/** `runScenario`, or one shard of it, or all its shards in worker processes, as the flags ask. */
export function runAsAsked(
  flags: ScenarioFlags & { workers?: number; shard?: string; startAt?: string },
  loaded: LoadedScenario,
  options: RunOptions,
): Promise<RunResult> {
  const { workers = 1, shard, startAt } = flags;
  if (!Number.isInteger(workers) || workers < 1 || workers > MAX_WORKERS) {
    throw new InputError(`--workers needs a whole number from 1 to ${MAX_WORKERS}; got ${workers}.`);
  }
  if ((shard === undefined) !== (startAt === undefined)) {
    throw new InputError('--shard and --start-at go together: every shard needs the same time to start at.');
  }
  if (shard === undefined && workers === 1) return runScenario(loaded, options);
  if (options.closedLoop) throw new InputError('--closed-loop runs in one process; remove --shard or --workers.');
  if (shard === undefined || startAt === undefined) {
    const entry = packageFile('dist/cli/shard-worker.js');
    const setup = { count: workers, entry, source: flags };
    return import('./workers.js').then(({ runWorkers }) => runWorkers(loaded, setup, options));
  }
  if (workers > 1) throw new InputError('give --shard or --workers, not both; run a shard for each core instead.');
  if (options.review) throw new InputError('one shard cannot be gated; merge them all, then run `railgauge gate`.');
  return runShard(loaded, { ...options, shard: { ...sliceOf(shard), startAt: startTimeOf(startAt) } });
}
