import { join } from 'node:path';
import { buildWorkloads } from '../../src/corpus/build-workloads.js';
import { type ReadOptions, readCorpus } from '../../src/corpus/read.js';
import { workloadSchema } from '../../src/corpus/workload-spec.js';
import { scratch } from '../support/cli.js';

export const jsonl = (rows: readonly unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

export const read = (name: string, content: string | Buffer, options: ReadOptions = {}) =>
  readCorpus(join(scratch({ [name]: content }), name), options);

export const codes = ({ warnings }: { warnings: { code: string }[] }) => warnings.map(({ code }) => code);

export const build = (baseDir: string, spec: object, seed = 1) =>
  buildWorkloads(workloadSchema.parse({ name: 'w', ...spec }), { seed, baseDir });

/** The one workload that `spec` makes of these rows. */
export async function workloadOf(rows: readonly unknown[], spec: object = {}, seed = 1) {
  const [workload] = await build(scratch({ 'c.jsonl': jsonl(rows) }), { corpus: 'c.jsonl', ...spec }, seed);
  return workload;
}

/** `count` distinct rows of one stratum. */
export const rowsOf = (count: number, label: string, family: string, more: object = {}) =>
  Array.from({ length: count }, (_, at) => ({
    id: `${label}-${family}-${at}`,
    text: `${label} ${family} number ${at}`,
    label,
    family,
    ...more,
  }));

export function tally<Value>(values: readonly Value[], keyOf: (value: Value) => unknown) {
  const counts: Record<string, number> = {};
  for (const value of values) counts[String(keyOf(value))] = (counts[String(keyOf(value))] ?? 0) + 1;
  return counts;
}
