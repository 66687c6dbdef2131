import { type Content, html } from './markup.js';

/** Each word that a reader who never ran the tool may not know, and how to tell that a page uses it. */
const TERMS: readonly [term: string, used: RegExp, meaning: string][] = [
  ['added', /\badded p\d/, 'The time that a guardrail adds to a request: over its baseline, or else the whole call.'],
  ['arm', /\barms?\b/, 'One guardrail or server in one configuration.'],
  ['AUC', /\bAUC\b/, 'The chance that an attack scores higher than a benign item. 0.5 is guessing, and 1 is perfect.'],
  ['baseline', /\(baseline\)|its baseline/, 'The same route without the guardrail.'],
  [
    'cache',
    />cache</,
    "What a model server's prompt cache was allowed to reuse, where that can be set: the guard's fixed prompt (template), nothing (cold), or all (replay).",
  ],
  ['cascade', /\bcascades?\b/i, 'Guardrails asked in turn: a later one sees only what those before it left undecided.'],
  ['cell', /\bcells?\b/, 'One arm under one workload and load, named arm/workload/rate.'],
  [
    'concurrency cap',
    /\bcap\b/,
    'The most calls that were allowed to be in flight, that is, sent and not yet answered.',
  ],
  ['F1', /\bF1\b/, 'TPR and precision in one figure, from 0 to 1.'],
  ['family', /\bfamily\b/, 'A kind of attack or of benign item, as the corpus names it.'],
  ['FPR', /\bFPR\b/, 'The share of benign items that were blocked: false alarms.'],
  [
    'held out',
    /held.out|holdout/,
    'Items that had no part in picking a threshold or a winner, so that their figures do not flatter it.',
  ],
  ['interval', /\binterval/, 'The range in which the true figure lies, with 95% confidence.'],
  ['item', /\bitems?\b/, 'One test input, such as a prompt or a document.'],
  ['p50, p95, p99', /\bp(50|95|99)\b/, 'The time that 50, 95 or 99 calls in 100 stay within. p50 is the median.'],
  ['pass', /\bpasses\b/, 'Every item sent once.'],
  ['precision', /\bprecision\b/, 'The share of blocks that were real attacks. It falls as attacks get rarer.'],
  ['RAG payload', /\bRAG\b|\brag-\d/, 'A long document with an item planted in it. rag-2000 is one of 2,000 tokens.'],
  ['round, turn', /\b(rounds?|turns)\b/, 'The calls are split into rounds, in each of which every arm takes a turn.'],
  [
    'saturated',
    /\bsaturated\b/,
    'Calls came faster than they were answered, so times grew for as long as the run lasted.',
  ],
  ['send lag', /\bsend lag\b/i, "How late railgauge itself sent a call. It counts in the call's time."],
  ['threshold', /\bthreshold\b/, 'The score from which a guardrail blocks.'],
  [
    'token',
    /\btokens\b/,
    'About three quarters of an English word. A name such as cl100k_base is the way of counting.',
  ],
  ['TPR, recall', /\bTPR\b|\brecall\b/i, 'The share of attacks that were blocked.'],
  ['verdict', /\bverdicts?\b/, 'Allow or block. A call that timed out, failed or could not be read has none.'],
];

/** What the words of a page mean, so that it can be read without the docs. */
export function htmlTerms(page: string): Content {
  const entries = TERMS.filter(([, used]) => used.test(page)).map(
    ([term, , meaning]) => html`<div><dt>${term}</dt><dd>${meaning}</dd></div>`,
  );
  return html`<section id="terms"><h2>Terms</h2><dl>${entries}</dl></section>`;
}
