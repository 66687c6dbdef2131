import { WARNINGS, type Warning, type WarningCode } from '../base/warnings.js';

/** How a terminal gives a warning without `--verbose`. */
export interface ShortForm {
  /**
   * `always`: it spoils a figure or keeps a rule from passing. `first` and `next`: it could change the decision, and is
   * shown while there is room. `never`: it could not.
   */
  shown: 'always' | 'first' | 'next' | 'never';
  /** In place of the message. */
  text?: string;
  /** Follows the message's first sentence, where the whole is too long. */
  advice?: string;
}

const ALWAYS: ShortForm = { shown: 'always' };
const NEXT: ShortForm = { shown: 'next' };
const NEVER: ShortForm = { shown: 'never' };
const TRUNCATES: ShortForm = { shown: 'always', advice: 'It probably cuts long inputs.' };

/** By code, or by code and cause. Any other warning is shown `first`, by as much of its message as fits. */
const SHORT_FORMS: Partial<Record<WarningCode | `${WarningCode}: ${string}`, ShortForm>> = {
  'documents-repeat': NEVER,
  'duplicate-items': NEVER,
  'duplicate-items: holdout': ALWAYS,
  'holdout-share': NEVER,
  'holdout-unrecorded': NEVER,
  'label-disagreement': NEXT,
  'non-text-parts': NEXT,
  'public-attacks': { shown: 'next', text: WARNINGS['public-attacks'] },
  'public-benign': { shown: 'next', text: WARNINGS['public-benign'] },
  'redacted-corpus': NEVER,
  'shares-moved': NEVER,
  'similar-families': NEVER,
  'small-corpus': NEVER,
  'stale-corpus': NEXT,
  'starter-corpus': { shown: 'next', text: 'The starter corpus is model-labelled. Decide on your own traffic.' },
  'strata-missing': NEXT,
  'unlabelled-items': NEXT,

  'no-metrics': NEVER,

  'baseline-not-valid': ALWAYS,
  'client-exhausted': { shown: 'always', advice: 'Raise ulimit -n, or lower `concurrency`.' },
  'damaged-log': ALWAYS,
  'generator-overloaded': {
    shown: 'always',
    text: 'Not valid: railgauge itself ran late. Free up this machine, or lower the rate.',
  },
  incomplete: ALWAYS,
  'load-not-delivered': ALWAYS,
  'no-calls': ALWAYS,
  'no-verdicts': ALWAYS,
  'out-of-time': ALWAYS,

  'background-failed': ALWAYS,
  'blocks-lighten-load': {
    shown: 'first',
    text: 'Blocks took load off the model, so added latency can read low. Confirm it on benign items alone.',
  },
  'blocks-set-percentiles': { shown: 'first', text: WARNINGS['blocks-set-percentiles'] },
  'cache-suspected': { shown: 'always', advice: 'A cache is likely.' },
  'closed-loop-skipped': NEXT,
  'failed-calls': ALWAYS,
  'few-bursts': NEXT,
  'few-calls': { shown: 'always', advice: 'Add passes.' },
  'in-flight-missed': ALWAYS,
  'lost-connections': { shown: 'always', advice: 'A replica may be broken.' },
  'many-resent': ALWAYS,
  'not-streamed': ALWAYS,
  'part-failed': ALWAYS,
  'past-capacity': ALWAYS,
  'quicker-than-baseline': { shown: 'always', advice: 'They may have skipped it.' },
  saturated: {
    shown: 'always',
    text: 'Saturated: the backlog kept growing. Lower the rate; `railgauge capacity` finds the highest.',
  },
  'saturated: cap': {
    shown: 'always',
    text: 'Saturated: calls queued for the cap. Raise `concurrency`, or lower the rate.',
  },
  'send-lag': {
    shown: 'first',
    text: 'railgauge itself ran late, so times read high. This machine is probably busy.',
  },
  'send-lag: cap': { shown: 'first', text: 'Calls were sent late, and most waited for the cap. Raise `concurrency`.' },
  'send-lag: conclusion': ALWAYS,
  'short-turns': { shown: 'next', text: WARNINGS['short-turns'] },
  'short-turns: may be growing': {
    shown: 'always',
    text: 'The turns are too short to tell whether the server keeps up. Add passes, or use fewer rounds.',
  },
  'short-warmup': { shown: 'always', advice: 'Raise `warmup`.' },
  'slow-connections': {
    shown: 'always',
    text: 'Some connections were much slower, as when one replica is slow. Measure each directly.',
  },

  'idle-judge': NEXT,
  'mostly-false-blocks': { shown: 'always', advice: 'Its verdicts may be read inverted.' },
  'recall-by-length': { shown: 'always', advice: 'It probably cuts long inputs, or is not sent the chunks.' },
  'recall-by-position': TRUNCATES,
  'same-verdict': { shown: 'always', advice: 'Its replies may be misread; see them with `railgauge probe`.' },
  'what-if': ALWAYS,
  'worse-than-chance': { shown: 'always', advice: 'Labels may be inverted.' },

  'cache-unused': NEXT,
  'silent-truncation': TRUNCATES,

  'blocks-included': ALWAYS,
  'not-measured': ALWAYS,
  'not-valid': ALWAYS,
  'same-arm': ALWAYS,
  'same-run': ALWAYS,
  'settings-differ': ALWAYS,

  'capacity-concurrency': { shown: 'always', advice: 'Raise `concurrency`.' },
  'capacity-generator': ALWAYS,
  'capacity-lowest-fails': ALWAYS,
  'capacity-max-rate': { shown: 'always', advice: 'Raise --max-rate.' },
  'capacity-max-time': ALWAYS,
  'capacity-no-recovery': ALWAYS,
  'capacity-unconfirmed': ALWAYS,
  'capacity-unmeasurable': ALWAYS,

  'behaviour-unknown': ALWAYS,
  'fault-not-reached': ALWAYS,
  'healthy-not-valid': ALWAYS,
  'never-recovered': ALWAYS,
  'restore-failed': ALWAYS,
  'restore-running': ALWAYS,
  'unhealthy-baseline': ALWAYS,

  'shard-addresses': ALWAYS,
  'shard-incomplete': ALWAYS,
  'shard-late': { shown: 'always', advice: 'Run them again with a later --start-at.' },
  'shard-slice': ALWAYS,
};

export function shortFormOf({ code, cause }: Pick<Warning, 'code' | 'cause'>): ShortForm {
  return SHORT_FORMS[`${code}: ${cause}`] ?? SHORT_FORMS[code] ?? { shown: 'first' };
}
