import * as z from 'zod';
/** What a cell's purpose means for its figures. The core asks these rules, and never which feature planned the cell. */
export interface PurposeRules {
  /** It has a row in the reports, and may be compared. */
  reported: boolean;
  /** Nothing was broken, so a wrong verdict or an odd time is the guardrail's own. */
  healthy: boolean;
  /** A server that gives no verdict at all is then a result, and no flaw of the measurement. */
  mayFail: boolean;
  /** It is pushed to the server's limit, and may be stopped before its last call. */
  overloads: boolean;
  /** The warnings that it gets: all of them, only those about railgauge's own sending, or none. */
  warnings: 'all' | 'generator' | 'none';
}

const MEASURE: PurposeRules = { reported: true, healthy: true, mayFail: false, overloads: false, warnings: 'all' };

const PURPOSES = {
  /** An ordinary cell. */
  measure: MEASURE,
  /** A short look that only steers what is run next. */
  explore: { ...MEASURE, reported: false, mayFail: true, overloads: true, warnings: 'none' },
  /** Holds a rate that is near the server's limit. */
  stress: { ...MEASURE, mayFail: true, overloads: true },
  /** What the broken cells after it are held against. */
  reference: { ...MEASURE, warnings: 'generator' },
  /** Runs while something is broken on purpose. */
  broken: { ...MEASURE, healthy: false, mayFail: true, warnings: 'generator' },
} satisfies Record<string, PurposeRules>;

export type Purpose = keyof typeof PURPOSES;
export const purposeSchema = z.enum(Object.keys(PURPOSES) as [Purpose, ...Purpose[]]);

/** The `fault` of a healthy cell among broken ones. */
export const NO_FAULT = 'none';

/** What a cell says of itself, in run.json and in a summary. */
export interface CellMarks {
  /**
   * `measure` unless given. `explore` is a short step that only steers a search, `stress` holds a rate near the
   * server's limit, `broken` runs under a fault, and `reference` is the healthy cell before those.
   */
  purpose?: Purpose;
  /** Its part in a capacity search. */
  step?: 'search' | 'confirm';
  /** In a `faults` run: what was broken, or `none`. Cells are matched by it. */
  fault?: string;
  /** What was asked for, where the rate was found and not given, such as `8 in flight`. Cells are matched by it. */
  pace?: string;
  /** The other load that ran through its turns, such as `app at 5/s`. */
  beside?: string;
  /**
   * Under `--until-decided`: how many times the run could look at its figures and stop. Its intervals allow for that.
   */
  looks?: number;
}

/** A cell that was stored without a purpose gives it away by its labels. */
function impliedPurpose({ step, fault }: CellMarks): Purpose {
  if (step !== undefined) return step === 'search' ? 'explore' : 'stress';
  if (fault !== undefined) return fault === NO_FAULT ? 'reference' : 'broken';
  return 'measure';
}

export const rulesOf = (cell: CellMarks): PurposeRules => PURPOSES[cell.purpose ?? impliedPurpose(cell)];
