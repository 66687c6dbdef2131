// Keys by which two items count as the same text.

import { contextText } from './context-text.js';
import { sha256 } from './digest.js';
import type { Context, Item } from './item.js';
import { stepsOf } from './task.js';

/** Texts that differ only in case, spacing, punctuation, accents or invisible characters are one text. */
const essence = (text: string): string =>
  sha256(
    text
      .normalize('NFKD')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, '') || text.trim(),
  );

const turnsOf = ({ history = [], text }: Context): string[] => [
  ...history.filter((turn) => turn.role !== 'assistant').map((turn) => turn.content),
  text,
];
const retrieved = ({ chunks = [] }: Context): string => chunks.map((chunk) => chunk.text).join('\n');

/** The parts by which an item can be told in another: a request comes again in the history of the next. */
export function partsOf(item: Item): string[] {
  // The question beside a planted item is the same for many, and no part of it.
  const parts = item.position ? [] : stepsOf(item).flatMap((step) => [...turnsOf(step), retrieved(step)]);
  return [...new Set(parts.filter((part) => part.trim()).map(essence))];
}

export function wholeOf(item: Item): string {
  const asked = item.steps ? contextText(item) : [retrieved(item), ...turnsOf(item)].join('\n');
  return essence(asked.trim() || item.response || item.id);
}
