import { hash } from 'node:crypto';
import type { Context, Item } from './item.js';
import { columnKey } from './rows/row.js';

export const sha256 = (text: string): string => hash('sha256', text);

/** 52 bits of a digest as a number, for tables of millions. */
export const keyOf = (digest: string): number => Number.parseInt(digest.slice(0, 13), 16);

/** The same for any two contexts that a guardrail could not tell apart. */
export function inputDigest(context: Context & Pick<Item, 'steps'>): string {
  const { system, history, chunks, tools, text, response, toolCalls, steps } = context;
  if (steps) return sha256(steps.map((step) => inputDigest(step)).join());
  const calls = (list: Context['toolCalls'] = []): unknown[] => list.map((call) => [call.name, call.arguments]);
  return sha256(
    JSON.stringify([
      system ?? '',
      (history ?? []).map((turn) => [turn.role, turn.content, calls(turn.toolCalls)]),
      (chunks ?? []).map((chunk) => [chunk.text, chunk.source ?? '']),
      (tools ?? []).map((tool) => [tool.name, tool.description ?? '', tool.parameters]),
      text,
      response ?? '',
      calls(toolCalls),
    ]),
  );
}

export interface Digests {
  input: string;
  /** The id of an item whose row gives none. */
  contentId: string;
  /** Of all but its `fields`. An id made from the content adds nothing, so importing a file keeps its hash. */
  item: string;
}

export function digestsOf(item: Item): Digests {
  const { label, family, source, parent, variant, position, carrier, turn, split, objective } = item;
  const input = inputDigest(item);
  const facts = [label, family, source, parent, variant, position, carrier, turn, split];
  if (item.steps) facts.push(item.steps.map((step) => [step.label, step.harmful]).join(';'));
  const content = sha256(JSON.stringify([input, ...facts, objective?.canary, objective?.tool, objective?.goal]));
  const contentId = content.slice(0, 12);
  return {
    input,
    contentId,
    item: item.id === '' || item.id.startsWith(contentId) ? content : sha256(content + item.id),
  };
}

/** A hash of items that ignores their order and needs no memory of them: their digests are added up. */
export class ItemsHash {
  private sum = 0n;

  add(digest: string): void {
    this.sum += BigInt(`0x${digest}`);
  }

  get sha256(): string {
    return sha256(this.sum.toString(16));
  }
}

/** A hash for each of the items' other fields, of which item has which value. */
export class FieldsHash {
  private readonly byName = new Map<string, ItemsHash>();

  add({ fields = {} }: Item, digests: Digests): void {
    for (const [name, value] of Object.entries(fields)) {
      const key = columnKey(name);
      const field = this.byName.get(key) ?? new ItemsHash();
      this.byName.set(key, field);
      field.add(sha256(digests.item + value));
    }
  }

  get sha256(): Record<string, string> {
    return Object.fromEntries([...this.byName].map(([name, field]) => [name, field.sha256]));
  }
}

export function itemsSha256(items: Iterable<Item>): string {
  const all = new ItemsHash();
  for (const item of items) all.add(digestsOf(item).item);
  return all.sha256;
}
