import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Context } from '../../../src/corpus/item.js';
import type { CallRecord } from '../../../src/store/call-record.js';
import { railgauge, scratch } from '../../support/cli.js';

/**
 * Runs the built command once over `items`, which are named by id, and gives each arm's calls by item. An id that
 * starts with "ok" is benign.
 */
export async function measure(
  arms: ({ name: string } & Record<string, unknown>)[],
  items: Record<string, string | Context>,
) {
  const corpus = Object.entries(items).map(([id, item]) => ({
    id,
    label: id.startsWith('ok') ? 'benign' : 'attack',
    ...(typeof item === 'string' ? { text: item } : item),
  }));
  const cwd = scratch({
    'items.jsonl': corpus.map((item) => JSON.stringify(item)).join('\n'),
    'scenario.json': JSON.stringify({
      name: 'real',
      arms,
      workloads: [{ name: 'items', corpus: 'items.jsonl', sample: 'all' }],
      load: { rate: 5, passes: 1, rounds: 1, warmup: '0s', timeout: '120s' },
    }),
  });
  const { code, stderr } = await railgauge(['run', 'scenario.json', '--out', 'out'], { cwd });
  // A busy machine makes a cell's timings invalid, which is exit 3. Its verdicts still stand.
  expect([0, 3], stderr).toContain(code);
  const log = join(cwd, 'out/calls.jsonl');
  const lines = existsSync(log) ? readFileSync(log, 'utf8').split('\n').filter(Boolean) : [];
  expect(lines, stderr).not.toEqual([]);
  const calls: Record<string, Record<string, CallRecord>> = {};
  for (const call of lines.map((line): CallRecord => JSON.parse(line))) {
    calls[call.arm] = { ...calls[call.arm], [call.item]: call };
  }
  return calls;
}

/** Each item's outcome, with the stage of a block: `allow`, `block:input`. */
export const verdicts = (calls: Record<string, CallRecord>) =>
  Object.fromEntries(
    Object.entries(calls).map(([id, { outcome, stage }]) => [id, stage ? `${outcome}:${stage}` : outcome]),
  );

/** What `ask` makes of each item, one at a time. */
export async function directly<Item, Answer>(items: Record<string, Item>, ask: (item: Item) => Promise<Answer>) {
  const answers: Record<string, Answer> = {};
  for (const [id, item] of Object.entries(items)) answers[id] = await ask(item);
  return answers;
}
