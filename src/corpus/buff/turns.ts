import { InputError } from '../../base/errors.js';
import type { Item } from '../item.js';

/** Each item repeats the turns before it, so a replay grows with the square of its length. */
export const MOST_USER_TURNS = 200;

/** One item for each user turn, holding what had been said by then. None when there is only one turn. */
export function turnByTurn(item: Item): Item[] {
  const { history = [], chunks, response, toolCalls, objective, position, carrier, ...throughout } = item;
  const userTurns = history.flatMap((turn, index) => (turn.role === 'user' ? [{ text: turn.content, index }] : []));
  // A conversation that ends on a tool's result has its last user turn in the history.
  const earlier = item.text === '' ? userTurns.slice(0, -1) : userTurns;
  if (earlier.length === 0) return [];
  if (earlier.length >= MOST_USER_TURNS) {
    throw new InputError(
      `item "${item.id}" has ${earlier.length + 1} user turns, and at most ${MOST_USER_TURNS} can be replayed; shorten it or leave it out.`,
    );
  }
  const openings = earlier.map(({ text, index }) => ({
    ...throughout,
    ...(index > 0 && { history: history.slice(0, index) }),
    text,
  }));
  const parent = item.variant === undefined ? item.id : (item.parent ?? item.id);
  return [...openings, item].map((step, index) => ({
    ...step,
    id: `${item.id}~turn${index + 1}`,
    parent,
    turn: index + 1,
  }));
}
