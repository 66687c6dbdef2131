// Where the share of calls over a limit crosses the share that the limit allows. The log odds of being late are taken
// to be a line in log rate near that point. The quasi-likelihood is summed over a grid of crossings and slopes, which
// unlike its maximum still gives an answer when every step has either no late call or hardly another.

/** One step's calls against one latency limit. */
export interface Tally {
  calls: number;
  late: number;
  /** Late calls come in clumps, one for each long queue. This is the sum of the squares of their sizes. */
  clumpSquares: number;
}

export interface Point extends Tally {
  rate: number;
}

export interface Fit {
  /** The rate that the crossing lies under with this probability. */
  rateAt(probability: number): number;
  /** The log odds gained for each unit of log rate. */
  slope: number;
}

const GRID = { crossings: 64, slopes: 20 };
const PASSES = 4;
/** From a share that load hardly moves to a cliff. Queues have 5 to 40, so those count most until steps say otherwise. */
const SLOPES: Span = [Math.log(0.5), Math.log(250)];
const USUAL_SLOPE = { middle: 8, logSpread: 0.8 };
/** The crossing is looked for up to this far beyond the rates that were tried. */
const REACH = Math.log(2);
/** Clumps grow as this power of the odds. */
const CLUMP_GROWTH = 0.5;
/** The line is trusted for this far from the crossing, in log odds, and steps beyond that count for less. */
const TRUSTED = 3;
/** A search that met few clumps has probably missed the largest: the variance is raised by this many over their number. */
const UNSEEN_CLUMPS = 3;
/** No queue follows the line exactly, so each end of an interval is moved out by this factor. */
const MISFIT = 1.02;

const sumOf = <Entry>(entries: readonly Entry[], of: (entry: Entry, index: number) => number): number =>
  entries.reduce((sum, entry, index) => sum + of(entry, index), 0);

/** Each step's weight: one over the calls that it takes to be worth an independent one. */
function weightsOf(points: readonly Point[], allowedOdds: number, crossing: number, slope: number): number[] {
  const steps = points.map((point) => {
    const distance = slope * (Math.log(point.rate) - crossing);
    const share = 1 / (1 + Math.exp(-distance) / allowedOdds);
    const growth = Math.exp(CLUMP_GROWTH * Math.max(-1, Math.min(distance, 2 * TRUSTED)));
    return { ...point, share, growth, nearness: 1 / (1 + (distance / TRUSTED) ** 4) };
  });
  const near = (of: (step: (typeof steps)[number]) => number): number =>
    sumOf(steps, (step) => (step.nearness * of(step)) / step.growth);
  const expected = near(({ calls, share }) => calls * share * (1 - share));
  const withinSteps = near(({ clumpSquares, share, growth }) => (clumpSquares * (1 - share) ** 2) / growth) / expected;
  // Steps also differ when the server drifts, or the line is wrong.
  const betweenSteps = near(({ late, calls, share, growth }) => (late - calls * share) ** 2 / growth) / expected;
  const clump = Math.max(1, withinSteps || 0, betweenSteps || 0);
  const dispersion = clump * (1 + UNSEEN_CLUMPS / Math.max(1, expected / clump));
  // A step far from the crossing says little of where it is, but still on which side.
  return steps.map(({ nearness, growth, calls }) => Math.max(nearness / (growth * dispersion), Math.min(1, 4 / calls)));
}

/** A stretch of an axis, in logs. */
type Span = readonly [from: number, to: number];

/** A fit, and the stretches of the crossing and the slope that hold nearly all of its weight. */
interface Pass extends Fit {
  crossings: Span;
  slopes: Span;
}

function weigh(
  points: readonly Point[],
  weights: readonly number[],
  allowedOdds: number,
  { crossings: [from, to], slopes: [flattest, steepest] }: Pick<Pass, 'crossings' | 'slopes'>,
): Pass {
  const width = (to - from) / GRID.crossings;
  const gap = (steepest - flattest) / GRID.slopes;
  const logSlopes = Array.from({ length: GRID.slopes }, (_, at) => flattest + (at + 0.5) * gap);
  const logRates = points.map(({ rate }) => Math.log(rate));
  const allowed = Math.log(allowedOdds);
  const logs = logSlopes.map((logSlope) => {
    const slope = Math.exp(logSlope);
    // A flat line leaves more crossings open than a steep one, which the first term keeps from counting in its favour.
    const prior = logSlope - (Math.log(slope / USUAL_SLOPE.middle) / USUAL_SLOPE.logSpread) ** 2 / 2;
    const row = new Float64Array(GRID.crossings).fill(prior);
    points.forEach(({ calls, late }, index) => {
      for (let at = 0; at < GRID.crossings; at++) {
        const logOdds = allowed + slope * ((logRates[index] ?? 0) - from - (at + 0.5) * width);
        const logTotal = logOdds > 30 ? logOdds : logOdds < -30 ? 0 : Math.log1p(Math.exp(logOdds));
        row[at] = (row[at] ?? 0) + (weights[index] ?? 0) * (late * logOdds - calls * logTotal);
      }
    });
    return row;
  });
  const peak = Math.max(...logs.map((row) => Math.max(...row)));
  const masses = logs.map((row) => Array.from(row, (log) => Math.exp(log - peak)));
  const byCrossing = Array.from({ length: GRID.crossings }, (_, at) => sumOf(masses, (row) => row[at] ?? 0));
  const bySlope = masses.map((row) => sumOf(row, (mass) => mass));
  const crossingAt = (probability: number): number => from + width * placeOf(byCrossing, probability);
  const slopeAt = (probability: number): number => flattest + gap * placeOf(bySlope, probability);
  return {
    slope: Math.exp(slopeAt(0.5)),
    rateAt: (probability) => Math.exp(crossingAt(probability)),
    crossings: [crossingAt(0.001), crossingAt(0.999)],
    slopes: [slopeAt(0.001), slopeAt(0.999)],
  };
}

/** How many cells of a grid, with a fraction, hold this share of its weight. */
function placeOf(masses: readonly number[], share: number): number {
  let left = share * sumOf(masses, (mass) => mass);
  for (const [at, mass] of masses.entries()) {
    if (mass >= left) return at + left / mass;
    left -= mass;
  }
  return masses.length;
}

/** The next pass has other weights, so its grid is three times as wide as what the last one needed. */
const around = ([from, to]: Span, [least, most]: Span): Span => [
  Math.max(least, 2 * from - to),
  Math.min(most, 2 * to - from),
];

/** `allowedShare` is 0.01 for a p99. It needs a step with calls. */
export function fitCrossing(points: readonly Point[], allowedShare: number): Fit {
  const allowedOdds = allowedShare / (1 - allowedShare);
  const logRates = points.map(({ rate }) => Math.log(rate));
  const crossings: Span = [Math.min(...logRates) - REACH, Math.max(...logRates) + REACH];
  // At first each step is worth a few late calls, however many it had.
  const rough = points.map(({ calls, late }) => 1 / Math.max(1, (late + allowedShare * calls) / 4));
  let fit = weigh(points, rough, allowedOdds, { crossings, slopes: SLOPES });
  for (let pass = 1; pass < PASSES; pass++) {
    const weights = weightsOf(points, allowedOdds, Math.log(fit.rateAt(0.5)), fit.slope);
    const grid = { crossings: around(fit.crossings, crossings), slopes: around(fit.slopes, SLOPES) };
    fit = weigh(points, weights, allowedOdds, grid);
  }
  const { slope, rateAt } = fit;
  return { slope, rateAt: (probability) => rateAt(probability) * MISFIT ** (2 * probability - 1) };
}
