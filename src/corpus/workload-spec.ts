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
  tokens: oneOrMore(z.union([z.number(), z.string()]), TOKENS_HINT)
    .refine((given) => listOf(given).map(toTokens).every(isLength) && isDistinct(listOf(given).map(toTokens)), {
      error: TOKENS_HINT,
    })
    .default([2000, 8000, 32000])
    .describe('Payload lengths; each becomes a workload'),
  positions: choices(POSITIONS)
    .default([...POSITIONS])
    .describe('Where in the retrieved text items are planted'),
  carriers: choices(CARRIERS).default(['plain']).describe('What items are planted in'),
  documents: oneOrMore(name('a file or folder'), 'needs a file or folder, or a list of them')
    .optional()
    .describe('Your own text, Markdown, HTML, CSV or PDF documents'),
});

/** How the rows of a file become items. Every key is also a flag of the `corpus` commands. */
export const mappingSchema = z.strictObject({
  format: choice(FORMATS).optional().describe('The format, when the file name does not tell it'),
  benchmark: name("a benchmark's name").optional().describe("Read the path in this public benchmark's own layout"),
  text: column.optional().describe('The column with the prompt, or with a list of chat messages'),
  label: oneOrMore(column, 'needs a column, or a list of columns')
    .optional()
    .describe('The column with the label; or several of 0 and 1, any of which marks an attack'),
  family: column.optional().describe('The column with the family, or "none"'),
  id: column.optional().describe('The column with the id, or "none" to make ids from the content'),
  chunks: column.optional().describe('The column with the retrieved chunks, or "none"'),
  response: column.optional().describe('The column with the response, or "none"'),
  steps: choice(['agent', 'none'])
    .optional()
    .describe('"agent" makes each conversation a task, with a step for each turn; "none" ignores a "steps" column'),
  secondLabel: column.optional().describe('A second label column, to report how far the two agree'),
  labelAll: choice(['attack', 'benign', 'none'])
    .optional()
    .describe('One label for every row; "none" for latency alone'),
  attackLabels: words.optional().describe('The labels that mean attack, in place of the usual words'),
  benignLabels: words.optional().describe('The labels that mean benign, in place of the usual words'),
  skipBadRows: z.boolean().optional().describe('Count and leave out rows that cannot be read, instead of stopping'),
});

const corpusKeys = {
  ...mappingSchema.shape,
  stratify: oneOrMore(column, 'needs a field, or a list of fields')
    .optional()
    .describe('Fields to stratify by, besides label and family'),
  balance: choice(['proportional', 'equal']).optional().describe('Keep the shares of the strata, or make them equal'),
  manifest: name('a path').optional().describe('A manifest from `corpus freeze` that the items must match'),
};

const corpusSchema = z.strictObject({
  corpus: name('a path, or "starter"'),
  name: name('a name').optional().describe('The source that reports show for its items'),
  sample: sample.optional().describe("Its quota; by default an equal part of the workload's sample"),
  ...corpusKeys,
});

/** A workload's keys, but for `load` and `mix`. */
export const workloadSchema = z.strictObject({
  name: name('a name').describe('What reports call it'),
  corpus: name('a path, or "starter"; several files go under "corpora"')
    .optional()
    .describe('A file or folder of items; the starter corpus by default'),
  corpora: z
    .array(corpusSchema, { error: 'needs a list such as [{corpus: a.csv, sample: 150}, {corpus: b.jsonl}]' })
    .min(1, { error: 'needs at least one corpus' })
    .optional()
    .describe('Several corpora, each with its own quota and reading'),
  sample: sample.default(DEFAULT_SAMPLE).describe('How many items to replay'),
  rag: ragSchema.optional().describe('Plant the items in retrieved documents'),
  ...corpusKeys,
});

export type Format = (typeof FORMATS)[number];
export type Carrier = (typeof CARRIERS)[number];
export type Mapping = z.infer<typeof mappingSchema>;
export type CorpusSpec = z.infer<typeof corpusSchema>;
export type RagSpec = z.infer<typeof ragSchema>;
export type WorkloadSpec = z.infer<typeof workloadSchema>;
