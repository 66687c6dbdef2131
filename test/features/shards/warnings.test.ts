import { expect, it } from 'vitest';
import { mergeEvents } from '../../../src/features/shards/merge-events.js';
import { shardWarnings } from '../../../src/features/shards/warnings.js';
import type { Manifest } from '../../../src/store/manifest.js';

const manifest = {} as Manifest;

function shard(index: number, { lateMs = [0, 0], shiftMs = 0, complete = true, addressTag = 'aaaa' } = {}) {
  const turns = [0, 1].flatMap((round) => [
    { type: 'turn', cell: 'c', round, at: new Date(round * (5000 + shiftMs) + index).toISOString() },
    { type: 'turnEnd', cell: 'c', round, spanMs: 900, unscored: 7, abandoned: 1, lateMs: lateMs[round] },
  ]);
  const end = { type: 'end', at: new Date(9000 + index).toISOString(), complete };
  return {
    manifest: { ...manifest, arms: [{ addressTag }], shard: { index, count: 3, startAt: '' } },
    events: [...turns, end],
  };
}

const warningsWith = (odd: Parameters<typeof shard>[1]) =>
  shardWarnings({ manifest, cells: [], warnings: [], events: mergeEvents([shard(0), shard(1, odd), shard(2)]) });

it('makes one turn of the shards’ turns, and ends with the last shard', () => {
  const events = mergeEvents([shard(0), shard(1, { lateMs: [4, 0] }), shard(2)]);
  expect(events.filter(({ type, round }) => round === 0 && type.startsWith('turn'))).toMatchObject([
    { type: 'turn' },
    { type: 'turnEnd', spanMs: 900, unscored: 21, abandoned: 3, lateMs: 4 },
  ]);
  expect(events.at(-1)).toEqual({ type: 'end', at: new Date(9002).toISOString(), complete: true });
});

it('finds nothing wrong with shards that kept in step', () => {
  expect(warningsWith({ lateMs: [3, 3] })).toEqual([]);
});

it.each([
  [{ lateMs: [1500, 0] }, 'shard-late', 'shard 1 (by 1,500 ms).'],
  [{ lateMs: [0, 80] }, 'shard-out-of-step', 'shard 1 (by 80 ms) missed'],
  [{ shiftMs: -400 }, 'shard-out-of-step', 'shard 1 (by 399 ms) began'],
  [{ addressTag: 'bbbb' }, 'shard-addresses', 'different addresses'],
  [{ complete: false }, 'shard-incomplete', 'shard 1.'],
])('names the one shard with %j', (odd, code, text) => {
  expect(warningsWith(odd)).toEqual([{ code, message: expect.stringContaining(text) }]);
});
