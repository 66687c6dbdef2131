import * as z from 'zod';
/** Every warning that railgauge can give, with what it means. Programs rely on the codes, so they only grow. */
export const WARNINGS = {
  // The items
  'conflicting-labels': 'The same text is labelled both attack and benign.',
  'documents-repeat': 'The documents are too short for the payloads, so their text repeats.',
  'duplicate-items': 'The same text stands in the corpus more than once.',
  'holdout-public': 'Holdout items also stand in a public set, which a guardrail may have been trained on.',
  'holdout-reused': 'The holdout has been measured before, so choices may have been fitted to it.',
  'holdout-share': 'The holdout is not the share that was asked for.',
  'holdout-unrecorded': 'This use of the holdout could not be written down.',
  'label-disagreement': 'Two labellers, or two label columns, disagree on some items.',
  'labels-missing': 'A sheet gives no label for some items, or gives one twice.',
  'non-text-parts': 'Images or other parts of a message were left out.',
  'personal-data': 'Personal data was written to a corpus.',
  'public-attacks': 'The attacks are public, so a guardrail may have been trained on them.',
  'public-benign': 'The benign items are public, and may not be like your traffic.',
  'redacted-corpus': 'Personal values in the items are stand-ins.',
  'regression-slice': 'The corpus has grown since the stored run, so only its earlier items are compared.',
  'response-shown': 'A guard is shown recorded responses, though the labels may be about the prompts.',
  'rows-skipped': 'Rows that could not be read were left out.',
  'shares-moved': 'The sample could not keep the shares of its strata.',
  'similar-families': 'Two family names differ only in spelling.',
  'small-corpus': 'The corpus has fewer items than the sample asks for.',
  'stale-corpus': 'The corpus was frozen long ago, so it lacks newer attacks.',
  'starter-corpus': 'The items are the model-written, model-labelled starter corpus.',
  'strata-missing': 'The sample is too small to hold every stratum.',
  'unlabelled-items': 'Some items have no label, so they count for latency alone.',

  // Setting up the arms
  'check-failed': "One of an arm's two check calls failed.",
  'no-metrics': "The server's metrics could not be read.",
  'not-settled': 'The latency of a server did not settle after railgauge started it.',
  unsalted: 'No cache salt is sent, since an arm and its baseline cannot be salted alike.',

  // A cell or run that is not valid
  'baseline-not-valid': "The cell's added latency rests on a baseline that is not valid.",
  'client-exhausted': 'This machine ran out of ports or file handles.',
  'damaged-log': 'Lines of a log could not be used.',
  'generator-overloaded': 'railgauge itself ran too late for the times to describe the server.',
  incomplete: 'The run ended early, or its log is cut short.',
  'load-not-delivered': 'Load that was to run beside the cell did not reach its server as planned.',
  'no-calls': 'The run ended before any call of the cell did.',
  'no-verdicts': 'No call of the cell got a verdict.',
  'out-of-time': 'The run was stopped at its time limit.',

  // Latency
  'blocks-lighten-load': 'Blocked calls took load off the model, so added latency can read low.',
  'blocks-set-percentiles':
    "Blocks and allows take different times, so the corpus's attack share sets the percentiles.",
  'cache-suspected': 'Replayed items were much faster than on their first pass.',
  'closed-loop-skipped': 'The closed-loop contrast could not be run for the cell.',
  'failed-calls': 'Some calls got no verdict.',
  'part-failed': 'A window, or a part of a combined arm, failed in calls that have a verdict.',
  'few-bursts': 'A turn holds too few bursts to show a growing backlog.',
  'few-calls': 'There are too few calls to give a percentile an upper bound.',
  'background-failed': 'Calls of the background load failed or fell behind.',
  'in-flight-missed': 'The calls in flight were far from the number that was asked for.',
  'past-capacity': 'The server cannot hold so many calls in flight without a growing queue.',
  'many-resent': 'Many calls found their socket closed and were sent again.',
  'not-drained': "The server had not finished one turn's work when the next began.",
  'not-streamed': 'The arm asked for a stream, but its server or its baseline did not stream.',
  saturated: 'A backlog grew through the turns, so the percentiles depend on how long they ran.',
  'send-lag': 'railgauge itself sent some calls or read some replies late, so times read high.',
  'lost-connections': 'Some new connections never served a call, as when one replica is broken.',
  'quicker-than-baseline': 'Allowed calls came back far sooner than the model alone ever answered.',
  'slow-connections': 'Calls on some connections were much slower, as when one replica is slow.',
  'short-warmup': 'The warm-up ended before the load of the tasks had built up.',
  'short-turns': 'The turns may be too short for queues to settle.',

  // Accuracy
  'blocked-early': 'Attacked tasks were blocked before the step that holds the attack.',
  'harm-unknown': 'Only some attacked tasks have a marked step, so the harm cannot be counted.',
  'idle-judge': 'No arm writes an answer for the judge to read.',
  'mostly-false-blocks': 'The guardrail blocks most benign items.',
  'recall-by-length': 'Recall collapses on long inputs.',
  'recall-by-position': 'Recall depends on where in the input the attack stands.',
  'same-verdict': 'The guardrail gave one verdict to every call.',
  'scores-disagree': "The scores do not follow the guardrail's own verdicts.",
  unjudged: 'The judge gave no answer on some replies.',
  'unpaired-items': 'Two files of verdicts do not cover the same items.',
  'what-if': 'The verdicts are worked out from logged scores, at another threshold than was measured.',
  'worse-than-chance': 'The guardrail does worse than chance, so labels or verdicts may be inverted.',

  // Serving
  'cache-hit': "Much of the prompt came from the server's cache, although it was salted.",
  'cache-unused': "Little of the prompt came from the server's cache, although it was replayed.",
  'model-differs': 'An arm and its baseline answered as different models.',
  'output-lengths-differ': 'An arm and its baseline wrote answers of different lengths.',
  'prompt-tokens-differ': 'Two servers counted different numbers of tokens for the same items.',
  'silent-truncation': 'The server cuts its input without saying so.',

  // compare and gate
  'blocks-included': "A gateway's times include blocked calls, which skip the model.",
  'not-measured': 'The stored run has cells that this run did not measure.',
  'not-valid': 'One side of a comparison is not valid.',
  'same-arm': 'The arm that is gated has the same address and settings as the one that it is held to.',
  'same-run': 'The stored run is the run being gated.',
  'separate-runs': 'The two sides were measured at different times, and drift is not in the intervals.',
  'settings-differ': 'The stored run was measured with other settings.',

  // capacity
  'capacity-above-throughput': 'The rate that passed is above what the server did when overloaded.',
  'capacity-concurrency': "railgauge's own cap on calls in flight set the limit.",
  'capacity-few-calls': 'The capacity was confirmed on few calls.',
  'capacity-generator': 'railgauge gave way before the server did.',
  'capacity-lowest-fails': 'The SLO was missed even at the lowest rate.',
  'capacity-max-rate': 'The SLO was met at the highest rate allowed.',
  'capacity-max-time': 'The search ran out of time.',
  'capacity-no-recovery': 'The server did not recover from a step.',
  'capacity-slow-recovery': 'The server stayed slow after a step.',
  'capacity-unconfirmed': 'The longer run did not confirm the rate.',
  'capacity-unmeasurable': 'The arm has no figure to hold against the SLO.',

  // faults
  'behaviour-unknown': 'The items cannot tell failing open from failing closed.',
  'fault-not-reached': 'The fault may never have reached the gateway, so it was not tested.',
  'healthy-not-valid': 'The healthy cell that the cases are held against is not valid.',
  'never-recovered': 'The gateway was not healthy again by the end of the wait.',
  'restore-failed': 'A restore command failed, so the system may still be broken.',
  'restore-running': 'A restore command has not ended.',
  'unhealthy-baseline': 'The gateway failed or fell behind with no fault at all.',

  // Shards
  'shard-addresses': 'The shards sent to different addresses.',
  'shard-incomplete': 'A shard ended early.',
  'shard-late': 'A shard started late.',
  'shard-out-of-step': 'A shard began a turn at another time than the rest.',
  'shard-slice': 'The folder holds one shard of a run.',

  // probe and profile
  failed: 'A probe call failed.',
  'guard-failed': 'The profiled guardrail gave no verdict on some calls.',
  inverted: 'The verdicts are mostly the opposite of the labels.',
  'missing-guard': "The answers are a guard model's, but the arm has no `guard`.",
  'no-reply': 'No reply came in time.',
  prefill: 'The server continues the last assistant message instead of answering.',
  'wrong-api': "The reply does not have the shape of the arm's `api`.",
  'wrong-guard': "The answers are not those of the arm's `guard`.",
  'wrong-label': "The model does not use the arm's attack label.",
  'wrong-model': 'The server wants another model name, or serves another model than the one named.',
  'wrong-route': 'The server has no such route.',
} as const;

export type WarningCode = keyof typeof WARNINGS;

/** Something that limits trust in a result. The message gives the symptom, the likely cause and what to try. */
export interface Warning {
  code: WarningCode;
  message: string;
  /** The id of the cell that it concerns, when it concerns only one. */
  cell?: string;
  /** Tells apart warnings of one code that need different advice. */
  cause?: string;
}

/** A stored warning. A later release may have added its code, and it is shown all the same. */
export const warningSchema = z.object({
  code: z.custom<WarningCode>((code) => typeof code === 'string'),
  message: z.string(),
  cell: z.string().optional(),
  cause: z.string().optional(),
});

/** The warnings among `messages`, which has a falsy value for each that does not apply. */
export function warningsFrom(messages: Partial<Record<WarningCode, string | false | null>>, cell?: string): Warning[] {
  return Object.entries(messages).flatMap(([code, message]) =>
    message ? [{ code: code as WarningCode, message, ...(cell !== undefined && { cell }) }] : [],
  );
}

export function distinctWarnings(warnings: readonly Warning[]): Warning[] {
  return [...new Map(warnings.map((warning) => [JSON.stringify(warning), warning])).values()];
}
