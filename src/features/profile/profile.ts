import { InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { VERSION } from '../../base/package.js';
import type { Warning } from '../../base/warnings.js';
import { buildWorkloads } from '../../corpus/build-workloads.js';
import { contextText } from '../../corpus/context-text.js';
import type { Workload } from '../../corpus/workload.js';
import type { WorkloadSpec } from '../../corpus/workload-spec.js';
import { machineFacts } from '../../engine/new-manifest.js';
import { type Progress, SILENT } from '../../engine/progress.js';
import { accuracyOf } from '../../figures/accuracy/confusion.js';
import type { Tally } from '../../figures/accuracy/tally.js';
import { type Guard, loadGuard } from '../../serve/guard-module.js';
import { nearestRank } from '../../stats/percentile.js';
import { FORMAT_VERSION } from '../../store/manifest.js';
import type { Profile, SizeProfile } from './tables.js';
import { type Timing, timeGuard } from './time-guard.js';

const WARMUP_MS = 250;
const MAX_CAUSE_CHARS = 200;

export interface ProfileOptions {
  workloads: readonly WorkloadSpec[];
  seed: number;
  timeoutMs: number;
  progress?: Pick<Progress, 'note'>;
}

/** On altered texts, so that a guardrail that remembers its verdicts gains nothing. */
async function warmUp(guard: Guard, texts: readonly string[], timeoutMs: number): Promise<void> {
  const endAt = performance.now() + WARMUP_MS;
  for (let call = 0; performance.now() < endAt; call++) {
    await timeGuard(guard, [`Warm-up ${call}. ${texts[call % texts.length]}`], timeoutMs);
  }
}

function figuresOf({ name, items, sampleSha256 }: Workload, { answeredMs, verdicts }: Timing): SizeProfile {
  const tallies = items.map((item, index): Tally => {
    const verdict = verdicts[index];
    const flagged = typeof verdict === 'object' ? verdict.flagged : null;
    const [blocked, allowed, failed] = [+(flagged === true), +(flagged === false), +(flagged === null)];
    return { item, root: item.parent ?? item.id, blocked, allowed, failed, flagged, score: null };
  });
  // Calls without a verdict rank last, and a percentile that lands on one is not known.
  const ranked = new Float64Array(items.length).fill(Number.POSITIVE_INFINITY);
  ranked.set(answeredMs);
  const at = (quantile: number): number | null => {
    const ms = nearestRank(ranked, quantile);
    return Number.isFinite(ms) ? Number(ms?.toFixed(6)) : null;
  };
  const tokens = Float64Array.from(items, (item) => item.tokens).sort();
  return {
    workload: name,
    sampleSha256,
    payloadTokens: { p50: nearestRank(tokens, 0.5), p95: nearestRank(tokens, 0.95), max: nearestRank(tokens, 1) },
    calls: items.length,
    errors: items.length - answeredMs.length,
    latencyMs: { p50: at(0.5), p95: at(0.95), p99: at(0.99), max: at(1) },
    accuracy: accuracyOf(tallies),
  };
}

/** Times a JavaScript guardrail in this process, one call at a time, at each payload size. */
export async function profile(module: string, options: ProfileOptions): Promise<Profile> {
  const { seed, timeoutMs, progress = SILENT } = options;
  const guard = await loadGuard(module);
  const workloads: Workload[] = [];
  for (const spec of options.workloads) workloads.push(...(await buildWorkloads(spec, { seed, baseDir: '.' })));
  if (workloads.some(({ items }) => items.some(({ steps }) => steps)))
    throw new InputError(
      'profile times single calls, and this corpus holds tasks. Use `railgauge serve` and `railgauge run`.',
    );
  for (const reading of new Set(workloads.flatMap(({ readings }) => readings))) progress.note(reading);

  const sizes: SizeProfile[] = [];
  const warnings: Warning[] = [];
  for (const workload of workloads) {
    progress.note(`Timing ${workload.name}: ${count(workload.items.length)} calls.`);
    // Through bytes, as a server would get it: a string that was joined from parts is slow on its first use.
    const texts = workload.items.map((item) => Buffer.from(contextText(item)).toString());
    await warmUp(guard, texts, timeoutMs);
    const timing = await timeGuard(guard, texts, timeoutMs);
    sizes.push(figuresOf(workload, timing));
    const causes = timing.verdicts.filter((verdict) => typeof verdict === 'string');
    if (causes.length === 0) continue;
    const message =
      `${count(causes.length)} of ${count(texts.length)} calls gave no verdict, the first with ` +
      `"${causes[0]?.slice(0, MAX_CAUSE_CHARS)}". They rank as the slowest, and are left out of the rates.`;
    warnings.push({ code: 'guard-failed', cell: workload.name, message });
  }
  const ofItems = new Map(workloads.flatMap((workload) => workload.warnings).map((one) => [one.message, one]));
  return {
    formatVersion: FORMAT_VERSION,
    module,
    seed,
    sizes,
    warnings: [...warnings, ...ofItems.values()],
    versions: { railgauge: VERSION, node: process.versions.node },
    machine: machineFacts(),
  };
}
