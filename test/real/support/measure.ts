import type { Context } from '../../../src/corpus/item.js';
import type { CallRecord } from '../../../src/store/call-record.js';
import { expectMeasured, runScenario } from '../../support/run.js';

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
  const run = await runScenario(
    { arms, load: { rate: 5, timeout: '120s' } },
    { files: { 'items.jsonl': corpus.map((item) => JSON.stringify(item)).join('\n') } },
  );
  expectMeasured(run);
  const calls: Record<string, Record<string, CallRecord>> = {};
  for (const call of run.calls) calls[call.arm] = { ...calls[call.arm], [call.item]: call };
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
