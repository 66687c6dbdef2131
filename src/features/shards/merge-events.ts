import * as z from 'zod';
import { defineEvent, eventsOf, newEvent, type RunEvent } from '../../store/event.js';
import { endEvent, turnEndEvent, turnEvent } from '../../store/events.js';
import type { Manifest } from '../../store/manifest.js';

/**
 * In a merged run: one of the shards that it was made from. It also has that shard's `id`, `machine` and `versions`.
 */
export const shardEvent = defineEvent('shard', {
  /** The shard's number, from 0. */
  index: z.number(),
  /** Whether it ran to its end. */
  complete: z.boolean(),
  /** The `addressTag` of each of its arms. */
  addresses: z.string().optional(),
});

/** In a merged run: one shard began a turn. */
export const shardTurnEvent = defineEvent('shardTurn', {
  /** The shard's number, from 0. */
  shard: z.number(),
  cell: z.string(),
  round: z.number(),
  /** When it began, by its own clock. */
  at: z.string(),
  /** How late it was ready for the turn. */
  lateMs: z.number().optional(),
});

export interface ShardLog {
  manifest: Manifest;
  events: RunEvent[];
}

const keyOf = ({ cell, round }: { cell?: string; round?: unknown }): string => `${round} ${cell}`;

function addUp(total: RunEvent, turnEnd: RunEvent): void {
  for (const [field, value] of Object.entries(turnEnd)) {
    if (typeof value !== 'number' || field === 'round' || field === 'spanMs') continue;
    const before = Number(total[field] ?? 0);
    total[field] = field === 'lateMs' ? Math.max(before, value) : before + value;
  }
}

/**
 * The events of the shards, given in order, as those of one run: each turn begins and ends once, and the run is
 * complete only if every shard was. What each shard did apart is kept as `shard` and `shardTurn` events.
 */
export function mergeEvents(shards: readonly ShardLog[]): RunEvent[] {
  const merged: RunEvent[] = [];
  const once = new Map<string, RunEvent>();
  const ends = shards.map((shard) => eventsOf(shard, endEvent).at(-1));
  for (const [index, shard] of shards.entries()) {
    const { id, machine, versions, arms } = shard.manifest;
    const addresses = arms.map(({ addressTag }) => addressTag).join();
    const facts = {
      ...shard.manifest.shard,
      index,
      id,
      machine,
      versions,
      addresses,
      complete: !!ends[index]?.complete,
    };
    merged.push(newEvent(shardEvent, facts));
    const lateness = new Map(eventsOf(shard, turnEndEvent).map((turn) => [keyOf(turn), turn.lateMs]));
    for (const turn of eventsOf(shard, turnEvent)) {
      merged.push(newEvent(shardTurnEvent, { ...turn, shard: index, lateMs: lateness.get(keyOf(turn)) }));
    }
    for (const event of shard.events.filter(({ type }) => type !== 'end')) {
      const key = `${event.type} ${keyOf(event)}`;
      const earlier = once.get(key);
      if (!earlier) merged.push(event);
      else if (event.type === 'turnEnd') addUp(earlier, event);
      if (!earlier && (event.type === 'turn' || event.type === 'turnEnd')) once.set(key, event);
    }
  }
  const at = ends
    .flatMap((end) => end?.at ?? [])
    .sort()
    .at(-1);
  return at ? [...merged, newEvent(endEvent, { at, complete: ends.every((end) => end?.complete) })] : merged;
}
