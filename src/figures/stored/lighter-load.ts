// A rate that a pilot found gives only about the number of calls in flight that was asked for. Near capacity the rate
// hardly moves with that number, so by Little's law the times move in step with it. They never move faster.

import type { CellDigest } from './digest.js';

type Held = Pick<CellDigest, 'rate' | 'inFlight'>;

const shortOf = (mean: number | null | undefined, wanted: number | null | undefined): number =>
  mean && wanted ? Math.max(0, wanted / mean - 1) : 0;

/** The share by which a cell's times could rise with all the calls in flight that it names. */
export const shortOfTarget = ({ inFlight }: Held): number => shortOf(inFlight?.mean, inFlight?.target);

/** The same for the load of another cell. It is 0 unless it had both the lower rate and the fewer calls in flight. */
export const lighterThan = (cell: Held, other: Held): number =>
  cell.rate < other.rate ? shortOf(cell.inFlight?.mean, other.inFlight?.mean) : 0;
