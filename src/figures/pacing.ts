import { eventsOf } from '../store/event.js';
import { turnEndEvent } from '../store/events.js';
import type { CellData } from '../store/run.js';

/** How the sender waited for each call's moment. */
export interface PacingFigures {
  /** The load's `pacing`. */
  mode: 'spin' | 'nap';
  /** Under `spin`: the share of its turns' time in which it napped all the same, since something else wanted its core. */
  yieldedShare: number;
}

export function pacingOf(cell: CellData): PacingFigures | null {
  const turns = eventsOf(cell, turnEndEvent);
  const mode = turns[0]?.pacing;
  const sum = turns.reduce((total, { yieldedShare = 0 }) => total + yieldedShare, 0);
  return mode ? { mode, yieldedShare: Number((sum / turns.length).toFixed(3)) } : null;
}
