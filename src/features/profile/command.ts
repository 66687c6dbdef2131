import { InputError } from '../../base/errors.js';
import { toMs } from '../../base/units.js';
import {
  commaList,
  mappingFlags,
  mappingOf,
  parseFlags,
  SEED_FLAG,
  seedOf,
  sizeOf,
} from '../../command/corpus-flags.js';
import { defineCommand, EXIT } from '../../command/define.js';
import { resultFlags, textFlag } from '../../command/flags.js';
import { stderrProgress } from '../../command/progress.js';
import { deliverSheet } from '../../command/result.js';
import { DEFAULT_SAMPLE, ragSchema, workloadSchema } from '../../corpus/workload-spec.js';
import { LOAD_LIMITS } from '../../scenario/load.js';
import { assertFree } from '../../store/folder.js';
import { profile } from './profile.js';
import { profileTables } from './tables.js';

const DEFAULT_RAG_SAMPLE = 90;

export default defineCommand({
  usage: 'profile <module>',
  summary: 'Time a JavaScript guardrail in process, by payload size',
  flags: (program) =>
    mappingFlags(program)
      .positional('module', { type: 'string', demandOption: true, describe: 'As for serve: a file, or bundled:vard' })
      .options({
        ...resultFlags,
        corpus: textFlag('A file of labelled items; the starter corpus by default'),
        sample: textFlag(
          `Items at each size, or all; ${DEFAULT_SAMPLE} prompts and ${DEFAULT_RAG_SAMPLE} payloads by default`,
        ),
        rag: { ...textFlag('The lengths of the RAG payloads, or none'), default: '2k,8k,32k' },
        timeout: { ...textFlag('How long to wait for a promise'), default: '10s' },
        seed: SEED_FLAG,
      })
      .example('$0 profile bundled:vard', 'Time a bundled detector')
      .example('$0 profile guard.mjs --corpus prompts.jsonl --rag 1k,4k', 'Time your own, on your own items'),
  async action(flags) {
    const timeoutMs = toMs(flags.timeout, '--timeout');
    if (timeoutMs < 1 || timeoutMs > LOAD_LIMITS.waitMs) throw new InputError('--timeout must be from 1ms to 24h.');
    if (flags.out !== undefined) assertFree(flags.out);
    const sample = flags.sample === undefined ? undefined : sizeOf('sample', flags.sample);
    const prompts = parseFlags(workloadSchema, { name: 'prompts', corpus: flags.corpus, sample, ...mappingOf(flags) });
    const workloads = [prompts];
    if (flags.rag !== 'none') {
      const rag = ragSchema.safeParse({ tokens: commaList(flags.rag) });
      if (!rag.success) throw new InputError(`--rag ${rag.error.issues[0]?.message}, or none.`);
      workloads.push({ ...prompts, name: 'rag', sample: sample ?? DEFAULT_RAG_SAMPLE, rag: rag.data });
    }

    // What the module prints must not mix with the result.
    const print = process.stdout.write.bind(process.stdout);
    process.stdout.write = process.stderr.write.bind(process.stderr);
    // Nor may a timer or socket that it left open keep the process alive.
    const end = (): void => void setTimeout(() => process.exit(), 100).unref();
    try {
      const options = { workloads, seed: seedOf(flags.seed), timeoutMs, progress: stderrProgress() };
      const result = await profile(flags.module, options);
      const sheet = { name: 'profile', title: 'Profile', tables: profileTables(result), warnings: result.warnings };
      await new Promise((resolve) => print(deliverSheet(result, sheet, flags), resolve));
      return result.sizes.some(({ calls, errors }) => errors === calls) ? EXIT.notMeasured : EXIT.done;
    } finally {
      end();
    }
  },
});
