import * as z from 'zod';
import { declareRivals, oneOrDistinct } from '../../scenario/load.js';

const MOST = 10_000;
const error = 'needs a whole number of calls in flight, from 1 to 10,000, or a list of them';

/**
 * The load stays open-loop.
 *
 * For each arm and number, a pilot of up to twelve short turns finds the rate at which so many calls are in flight on
 * average. The cell is then measured at that rate, and so is the arm's baseline. The pilot's texts are never seen
 * twice, so it primes no cache. Its time counts toward `--max-time`, but is not in the plan.
 *
 * - If the server cannot hold the number, the pilot overloads it briefly, and the cell is `pastCapacity`. That is
 *   stated only when a rate that fell behind is within 10% of one that kept up.
 * - If the pilot's turns run out first, the cell is measured at the highest rate that kept up, or under all that were
 *   tried.
 * - A cell that is past capacity, or over 15% short of its number, can fail a rule but not pass one, and `compare` and
 *   `trend` find nothing from it.
 * - A pilot lands near its number, not on it. So a time passes a limit only if it still would when scaled up to the
 *   whole number. Where one of two cells had both the lower rate and the fewer calls in flight, a difference that this
 *   could explain decides nothing.
 * - Arms have rates of their own, so they are measured one after another, and drift is not in the intervals between
 *   them. For a close call, give both one `rate`.
 * - `--workers`, `--shard` and `faults` need a `rate`.
 */
export const inFlightSchema = oneOrDistinct(z.int({ error }).min(1, { error }).max(MOST, { error }), error).describe(
  'In place of rate: the mean number of calls in flight, whose rate a pilot finds; a list gives a cell for each',
);

declareRivals('rate', 'inFlight');
