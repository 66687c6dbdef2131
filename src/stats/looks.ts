// A run that may stop at any of several looks at its figures has as many chances to be wrong. So each look gets an equal
// part of the risk (Bonferroni), and the interval at whichever look it stopped is still a 95% one.

import jStat from 'jstat';

/** The 97.5th percentile of the standard normal distribution. */
export const Z = 1.959963984540054;

/** The chance that the truth lies beyond one end of one look's interval. */
export const tailOf = (looks: number): number => 0.025 / looks;

export const zOf = (looks: number): number => (looks === 1 ? Z : jStat.normal.inv(1 - tailOf(looks), 0, 1));

/**
 * A short run that has met none of a busy queue's worst clumps looks sure of its tail, and is the one that would stop.
 * So a tail counts each look this many times, which keeps wrong passes within 2.5% in bench/until-decided.ts.
 */
const TAIL_CAUTION = 8;

export const looksAtTail = (looks = 1): number => (looks === 1 ? 1 : TAIL_CAUTION * looks);
