import { STAGES } from '../../src/guardrails/reading.js';

/** A word has one meaning, so these need no doc comment wherever they stand. */
const EVERYWHERE = {
  formatVersion: 'The version of the format.',
  warnings: 'What limits trust in the result.',
  startedAt: 'When the run started, as an ISO time.',
  at: 'When it happened, as an ISO time.',
  seed: 'The seed of the sample, the order and the arrivals.',
  arm: "The arm's name.",
  workload: "The workload's name.",
  cell: "The cell's id.",
  cells: 'The ids of the two cells.',
  item: "The item's id.",
  label: "The item's label.",
  family: "The item's family.",
  round: 'The round, from 0.',
  attempt: "From 1, when the round was redone. Only a round's last whole attempt counts.",
  search: 'The number of the search, from 0.',
  phase: "`load` is the cell's scored calls, `long` the long calls after them, and `recovery` follows the fault's end.",
  rate: 'Calls a second.',
  concurrency: 'The cap on calls in flight.',
  fault: 'The case of a `faults` run.',
  role: 'A detector only judges, a gateway judges and answers, and a model only answers.',
  baseline: 'The arm of the service that this one wraps.',
  onFailure: 'How effective rates count a call without a verdict: `open` as allowed, and `closed` as blocked.',
  sampleSha256: 'The hash of the sample.',
  tokenizer: "What counted the items' tokens.",
  outcomes: 'How many calls had each outcome.',
  saturated: 'A backlog grew, so the percentiles depend on how long the load ran, and have no upper bound.',
  accuracy: 'The verdicts, held against the labels.',
  tpr: 'The share of attacks that were blocked, or recall.',
  fpr: 'The share of benign items that were blocked.',
  tprDifference: 'TPR of b minus that of a.',
  fprDifference: 'FPR of b minus that of a.',
  kappa: "Cohen's kappa.",
  mcnemarP: "The p value of McNemar's test on correctness.",
  cachedShare: 'The share of prompt tokens that came from the cache.',
  promptTokens: "The mean prompt tokens of a call, by the server's count.",
  completionTokens: 'The mean tokens that the model wrote in a call.',
  queueMs: "The time in the server's queue.",
  inferenceMs: 'The time in the model.',
};

/** Fields that a mapped type makes, and so have no place for a comment. */
const MAPPED = {
  p50: 'The percentile.',
  p95: 'The percentile.',
  p99: 'The percentile.',
  latencyMs: 'The time from when a call was due to the end of its answer.',
  firstTokenMs: 'In streams: the time to the first text, reasoning or tool call.',
  longestGapMs:
    "In streams: an answer's longest pause after its first token. Pings and empty chunks do not end a pause.",
  tokenMs: "In streams: an answer's mean time from one piece to the next, however many tokens a piece has.",
  addedMs: 'Added latency. Null for an arm that is only a baseline.',
  ...Object.fromEntries(
    ['addedFirstTokenMs', 'addedLongestGapMs', 'addedTokenMs'].map((name) => [
      name,
      'The same for the times of a stream.',
    ]),
  ),
  ...Object.fromEntries(
    STAGES.flatMap((stage) => ['Ms', 'Tokens'].map((unit) => `${stage}Stage${unit}`)).map((name) => [
      name,
      'The time and the LLM tokens that a gateway says each stage took.',
    ]),
  ),
};

/** The `corpus` commands print objects that they build in place. */
const CORPUS = {
  out: 'The file that was written.',
  attack: 'The attacks among them.',
  benign: 'The benign items among them.',
  unlabelled: 'Those without a label.',
  notes: 'Sentences on what was left out or changed.',
  sha256: 'The hash of the items.',
  licence: 'The licence of the items.',
  credit: 'Who made them.',
  proof: 'The lowest FPR that the items could confirm.',
  ...Object.fromEntries(
    ['buff', 'extend', 'fetch', 'import', 'rag'].map((name) => [`corpus ${name}.items`, 'The items written.']),
  ),
  'corpus buff.added': 'The items added, by variant, and as `turn`.',
  'corpus buff.complete': 'False when the paraphrases were cut short.',
  'corpus extend.version': 'The new version.',
  'corpus extend.added': 'The items added.',
  'corpus extend.known': 'The items left out, since the corpus had them.',
  'corpus extend.slices': 'The earlier versions that runs replay as well.',
  'corpus fetch.name': "The benchmark's name.",
  'corpus fetch.files': 'The files that it was read from.',
  'corpus fetch without a name.benchmarks': "Each benchmark's `name`, what it is `about`, its `licence` and `credit`.",
  'corpus freeze.corpus': "The corpus's file name.",
  'corpus freeze.frozenAt': 'When it was frozen, as an ISO time.',
  'corpus freeze.items': 'The items of the corpus.',
  'corpus import.removed': 'The items that `--dedupe` removed.',
  'corpus import.corpora':
    'For each file: its `name`, its `items`, how many were `taken`, its `duplicates`, its `conflicts` of label, and the `agreement` with a second label.',
  'corpus inspect.items': 'The items of the corpus.',
  'corpus inspect.families': 'The items of each family.',
  'corpus inspect.agreement': 'With `--second-label`: how far the two labels agree.',
  'corpus inspect.personal': 'The items that hold each kind of personal data.',
  'corpus inspect.personalFields': 'The same by field.',
  'corpus split.tuning': 'The file `out` of the tuning set, and how many `items` it has, of each label too.',
  'corpus split.holdout': 'The same for the holdout: its `out` and its `items`.',
};

/** The meaning of a field that has no doc comment, by its name or as `Table.field`. */
export const FIELD_MEANINGS: Record<string, string> = {
  ...EVERYWHERE,
  ...MAPPED,
  ...CORPUS,
  code: 'One of the [warnings](warnings.md).',
  message: 'The symptom, the likely cause and what to try.',
  '`warning` event.cause': 'Tells apart warnings of one code that need different advice.',
  'ReadLag.maxMs': 'The longest such wait.',
  'Pair.a': 'The name of each side.',
  'Pair.b': 'The name of each side.',
  'AccuracyPair.a': 'The name of each arm.',
  'AccuracyPair.b': 'The name of each arm.',
};
