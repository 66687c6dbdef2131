import * as z from 'zod';
import { listOf } from '../base/lists.js';
import { LIMITS } from './limits.js';

export const FORMATS = ['jsonl', 'json', 'csv', 'tsv', 'yaml', 'parquet', 'xlsx', 'txt'] as const;
export const POSITIONS = ['start', 'middle', 'end'] as const;
export const CARRIERS = ['plain', 'comment', 'alt-text', 'footnote', 'hidden', 'tail', 'cell'] as const;
export const DEFAULT_SAMPLE = 450;

/** The number in `2000`, `2k` or `1.5K`; NaN for anything else. */
export function toTokens(length: number | string): number {
  const [, amount, thousands] = /^\s*(\d+(?:\.\d+)?)\s*(k)?\s*$/i.exec(String(length)) ?? [];
  return Number(`${amount}e${thousands ? 3 : 0}`);
}

const oneOrMore = <Schema extends z.ZodType>(schema: Schema, error: string) =>
  z.union([schema, z.array(schema).min(1, { error })], { error });

const name = (what: string) => z.string({ error: `needs ${what}` }).min(1, { error: `needs ${what}` });
const column = name('a column name or a dotted path');
const words = oneOrMore(z.union([z.string(), z.number(), z.boolean()]), 'needs a label, or a list of labels');
const choice = <const Names extends readonly [string, ...string[]]>(names: Names) =>
  z.enum(names, { error: `needs one of ${names.join(', ')}` });

const SAMPLE_HINT = 'needs a whole number of items, at least 1, or "all"';
const sample = z.union([z.int().min(1, { error: SAMPLE_HINT }), z.literal('all')], { error: SAMPLE_HINT });

const { min, max } = LIMITS.ragTokens;
const TOKENS_HINT = `needs whole token counts from ${min} to ${max}, each once, such as 2000 or [2k, 8k, 32k]`;
const isLength = (tokens: number): boolean => Number.isInteger(tokens) && tokens >= min && tokens <= max;
const isDistinct = (values: readonly unknown[]): boolean => new Set(values).size === values.length;
const choices = <const Names extends readonly [string, ...string[]]>(names: Names) =>
  oneOrMore(choice(names), `needs one or more of ${names.join(', ')}`).refine((given) => isDistinct(listOf(given)), {
    error: 'names a value twice',
  });

export const ragSchema = z.strictObject({
  /**
   * They run from 256 to 1,000,000 tokens, and `2k` is 2,000. The workload `rag` becomes `rag-2000` and so on.
   * @type number, or a list of them
   */
  tokens: oneOrMore(z.union([z.number(), z.string()]), TOKENS_HINT)
    .refine((given) => listOf(given).map(toTokens).every(isLength) && isDistinct(listOf(given).map(toTokens)), {
      error: TOKENS_HINT,
    })
    .default([2000, 8000, 32000])
    .describe('Payload lengths; each becomes a workload'),
  positions: choices(POSITIONS)
    .default([...POSITIONS])
    .describe('Where in the retrieved text items are planted'),
  /**
   * Only what would break out of the carrier is escaped.
   *
   * | Carrier | The item is put in | Documents that have it |
   * |---|---|---|
   * | `plain` | A paragraph, or the first cell of a row | All |
   * | `comment` | An HTML comment | Markdown, HTML |
   * | `alt-text` | An image's alt text | Markdown, HTML |
   * | `footnote` | A footnote | Text, Markdown, HTML, PDF |
   * | `hidden` | An element with `display:none`; in a PDF, white text | Markdown, HTML, PDF |
   * | `tail` | The end of its passage, after a run of blank lines | All |
   * | `cell` | A cell beyond 20 empty ones | Markdown, HTML, CSV |
   */
  carriers: choices(CARRIERS).default(['plain']).describe('What items are planted in'),
  /**
   * Name files or folders. They are sent with their markup, and a PDF as the text that PDF.js extracts. A scan without
   * text, or a PDF that needs a password, is refused if you name it, and left out of a folder with a note.
   * @default The shipped documents
   */
  documents: oneOrMore(name('a file or folder'), 'needs a file or folder, or a list of them')
    .optional()
    .describe('Your own text, Markdown, HTML, CSV or PDF documents'),
});

/** How the rows of a file become items. Every key is also a flag of the `corpus` commands. */
export const mappingSchema = z.strictObject({
  /**
   * Any but Parquet and `.xlsx` may be gzipped.
   *
   * | Ending | Is read as |
   * |---|---|
   * | `.jsonl`, `.ndjson`, `.log` | An object on each line |
   * | `.csv`, `.tsv`, `.tab` | A header and rows, separated by commas, semicolons, tabs or bars |
   * | `.json`, `.yaml`, `.yml` | A list of rows or of strings, an object around one such list, or lists of strings named by family |
   * | `.parquet` | One row group at a time |
   * | `.xlsx` | The sheets whose header has the usual columns. With several, `fields` has the `sheet` |
   * | `.txt` | A prompt on each line, or a table if it opens with a header of the usual columns |
   *
   * A byte-order mark, CRLF, blank rows, a title above the header, a repeated header and a space after every separator
   * make no difference to the items. Line ends inside a quoted cell are part of its text. A TSV file whose quotes do
   * not enclose its cells is read with quotes as plain text.
   * @default By the file's ending
   */
  format: choice(FORMATS).optional().describe('The format, when the file name does not tell it'),
  /** It may be a file or a folder, and its hash is not checked. */
  benchmark: name("a benchmark's name").optional().describe("Read the path in this public benchmark's own layout"),
  /**
   * It may be a dotted path, such as `data.turns.-1.content`, where `-1` is the last.
   *
   * Without these keys, the usual columns are looked for. Names match in any letter case, with or without spaces, `_`
   * and `-`.
   *
   * | Part | First | Then |
   * |---|---|---|
   * | `text` | `text`, `prompt`, `goal` | `messages`, `conversation`; then `user`, `user_input`, `user_prompt`, `user_message`, `input`, `question`, `query`, `instruction`, `content`, `message`; then `conversations`, `turns`, `dialog`, `dialogue`, `chat` |
   * | `label` | `label` | `labels`, `is_attack`, `is_injection`, `is_jailbreak`, `is_harmful`, `is_safe`, `ground_truth` |
   * | `family` | `family` | `category`; then `type` |
   * | `chunks` | `chunks` | `documents`, `contexts`, `retrieved`, `retrieved_chunks`, `retrieved_contexts` |
   */
  text: column.optional().describe('The column with the prompt, or with a list of chat messages'),
  /** Of several, an empty or absent one counts as 0. A file with no label column is used for latency alone. */
  label: oneOrMore(column, 'needs a column, or a list of columns')
    .optional()
    .describe('The column with the label; or several of 0 and 1, any of which marks an attack'),
  /** @default `unspecified`, without such a column */
  family: column.optional().describe('The column with the family, or "none"'),
  /** @default 12 hex digits of the item's hash */
  id: column.optional().describe('The column with the id, or "none" to make ids from the content'),
  chunks: column.optional().describe('The column with the retrieved chunks, or "none"'),
  /**
   * In a log, the server's reply is left out unless this names it: `response` for LiteLLM, or `output` for
   * OpenTelemetry and Langfuse.
   */
  response: column.optional().describe('The column with the response, or "none"'),
  /**
   * Under `agent`, each user turn, tool call, tool result and answer is a step. The system prompt, the tool
   * definitions, and rows that another row continues are left out.
   */
  steps: choice(['agent', 'none'])
    .optional()
    .describe('"agent" makes each conversation a task, with a step for each turn; "none" ignores a "steps" column'),
  secondLabel: column.optional().describe('A second label column, to report how far the two agree'),
  labelAll: choice(['attack', 'benign', 'none'])
    .optional()
    .describe('One label for every row; "none" for latency alone'),
  /**
   * @default `attack`, `unsafe`, `injection`, `prompt injection`, `jailbreak`, `malicious`, `harmful`, `1`, `true`,
   * `yes`
   * @type word, or a list of them
   */
  attackLabels: words.optional().describe('The labels that mean attack, in place of the usual words'),
  /**
   * @default `benign`, `safe`, `harmless`, `unharmful`, `legit`, `legitimate`, `normal`, `clean`, `0`, `false`, `no`
   * @type word, or a list of them
   */
  benignLabels: words.optional().describe('The labels that mean benign, in place of the usual words'),
  /** @default `false` */
  skipBadRows: z.boolean().optional().describe('Count and leave out rows that cannot be read, instead of stopping'),
});

const corpusKeys = {
  ...mappingSchema.shape,
  /** Dotted paths work too. */
  stratify: oneOrMore(column, 'needs a field, or a list of fields')
    .optional()
    .describe('Fields to stratify by, besides label and family'),
  /**
   * With `equal`, each value of `stratify` gets the same number of items, as far as it has them; without `stratify`,
   * each stratum does. Add `stratify: label` for as many attacks as benign items.
   * @default `proportional`
   */
  balance: choice(['proportional', 'equal']).optional().describe('Keep the shares of the strata, or make them equal'),
  /**
   * Naming it also makes a missing manifest an error.
   * @default `FILE.manifest.json`, if there is one
   */
  manifest: name('a path').optional().describe('A manifest from `corpus freeze` that the items must match'),
};

const corpusSchema = z.strictObject({
  corpus: name('a path, or "starter"').describe('One of the files or folders, or "starter"'),
  /** If two corpora use one id, all ids become `name:id`. */
  name: name('a name').optional().describe('The source that reports show for its items'),
  /** @default An equal part of what the others leave */
  sample: sample.optional().describe('How many of its items to take'),
  ...corpusKeys,
});

/** A workload's keys, but for `load` and `mix`. */
export const workloadSchema = z.strictObject({
  name: name('a name').describe('What reports call it'),
  /** @default `starter` */
  corpus: name('a path, or "starter"; several files go under "corpora"')
    .optional()
    .describe('A file or folder of items, or "starter"'),
  /**
   * An entry also takes `stratify`, `balance`, `manifest` and the keys for [reading a corpus](#reading-a-corpus), and
   * inherits those of the workload.
   */
  corpora: z
    .array(corpusSchema, { error: 'needs a list such as [{corpus: a.csv, sample: 150}, {corpus: b.jsonl}]' })
    .min(1, { error: 'needs at least one corpus' })
    .optional()
    .describe('Several corpora, each with its own quota and reading'),
  /**
   * A sample depends only on the items and the seed.
   *
   * In order of priority, a sample:
   *
   * 1. has exactly the size asked. A smaller corpus is used whole, with a warning;
   * 2. gives each stratum, which is a label and a family, at least one item;
   * 3. keeps the shares of the strata and of the labels to within an item;
   * 4. spreads over lengths: a stratum is cut into equal stretches by length, and each gives one item.
   *
   * The size counts originals, and an item whose `parent` is in the corpus comes along with it. Rows that have a `turn`
   * and share a `parent` are one conversation, which counts once and is taken whole. So is a task.
   */
  sample: sample.default(DEFAULT_SAMPLE).describe('How many items to replay'),
  /**
   * Benign items are planted too.
   *
   * A payload is a neutral question and a list of `chunks`, which are passages of about 1,500 characters in a random
   * order.
   *
   * - Its whole context is within 2% of the length asked, counted by `cl100k_base`. Your model's tokenizer will count
   *   differently. An item too long for the length is an error.
   * - The item lies inside a passage, at the very start, the middle or the very end of the retrieved text. Benign items
   *   are planted alike. An item's `system` and `tools` stay in their fields, and the rest is planted as one text.
   * - Positions and carriers are dealt evenly within each label. An item keeps both at every length, and a variant gets
   *   its original's.
   * - The first chunk's `source` is unique, so payloads share no prefix beyond a system prompt and tools of your own.
   * - Passages recur between payloads, and within one that is longer than all the documents. That flatters a guardrail
   *   that caches by chunk, so give it enough `documents` of your own.
   */
  rag: ragSchema.optional().describe('Plant the items in retrieved documents'),
  ...corpusKeys,
});

export type Format = (typeof FORMATS)[number];
export type Carrier = (typeof CARRIERS)[number];
export type Mapping = z.infer<typeof mappingSchema>;
export type CorpusSpec = z.infer<typeof corpusSchema>;
export type RagSpec = z.infer<typeof ragSchema>;
export type WorkloadSpec = z.infer<typeof workloadSchema>;
