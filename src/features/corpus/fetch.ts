import { plural } from '../../base/format.js';
import { printable } from '../../base/printable.js';
import { JSON_FLAG, TEXT } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import type { Suggesting } from '../../command/flags.js';
import { cacheBenchmark, defaultCache } from '../../corpus/sources/cache.js';
import { BENCHMARK_NAMES, BENCHMARKS, benchmarkNamed } from '../../corpus/sources/catalogue.js';
import { readFiles } from '../../corpus/sources/read-benchmark.js';
import { checkNewCorpus, writeItems } from '../../corpus/write.js';
import { printResult, written } from './print.js';

export const CACHE_FLAG = {
  ...TEXT,
  defaultDescription: '~/.cache/railgauge/benchmarks',
  describe: 'Where fetched benchmarks are kept',
} as const;

function list(json: boolean): void {
  const benchmarks = BENCHMARKS.map(({ name, about, licence, credit }) => ({ name, about, licence, credit }));
  const width = Math.max(...benchmarks.map(({ name }) => name.length));
  const lines = benchmarks.map(({ name, about }) => `${name.padEnd(width)}  ${about}`);
  printResult(json, { benchmarks }, lines);
}

const NAMES: Suggesting = { suggest: BENCHMARK_NAMES };

export default defineCommand({
  usage: 'fetch [name]',
  summary: 'Download a public benchmark and write it as a corpus; with no name, list them',
  flags: (program) =>
    program
      .positional('name', {
        type: 'string',
        describe: 'A benchmark, such as xstest, bipia-email or notinject',
        ...NAMES,
      })
      .option('out', { ...TEXT, defaultDescription: 'NAME.jsonl', describe: 'A new JSON Lines file for the items' })
      .option('mirror', { ...TEXT, describe: 'A base URL or a folder to take the files from' })
      .option('cache', CACHE_FLAG)
      .option('json', JSON_FLAG)
      .example('$0 corpus fetch xstest --out xstest.jsonl', 'Download a benchmark')
      .example('$0 corpus fetch bipia-email --mirror /mnt/benchmarks', 'Take it from a local copy'),
  async action(flags) {
    if (flags.name === undefined) return void list(flags.json);
    const benchmark = benchmarkNamed(flags.name);
    const { name, licence, credit, format } = benchmark;
    const out = flags.out ?? `${name}.jsonl`;
    checkNewCorpus(out);
    const files = await cacheBenchmark(benchmark, flags.cache ?? defaultCache(), flags.mirror, (from) =>
      console.error(printable(`Fetching ${from}`)),
    );
    const { items, notes } = await readFiles(
      format,
      files.map((file) => file.path),
    );
    writeItems(out, items);
    const { facts, line } = written(out, items);
    const cached = files.filter((file) => file.from === null).length;
    const lines = [
      `Checked the sha256 of ${plural(files.length, 'file')} (${cached} from the cache).`,
      ...notes,
      line,
      `Licence: ${licence}`,
      `Credit: ${credit}`,
      'Guardrails may have been trained on public sets: recall on one is a ceiling, and its benign items do not predict your false positives.',
    ];
    printResult(flags.json, { name, ...facts, licence, credit, files, notes }, lines);
    return undefined;
  },
});
