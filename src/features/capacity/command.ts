import { InputError } from '../../base/errors.js';
import { toFraction, toMs } from '../../base/units.js';
import { mappingFlags } from '../../command/corpus-flags.js';
import { defineCommand, EXIT } from '../../command/define.js';
import { numberFlag, resultFlags, textFlag } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { printResult } from '../../command/result.js';
import { armFlags, groupFlags, loadFlags, scenarioOf } from '../../command/scenario-flags.js';
import type { RunResult } from '../../engine/experiment.js';
import { LOAD_LIMITS } from '../../scenario/load.js';
import { type SloSpec, sloSchema } from '../../scenario/metrics.js';
import { plainWords, problemsOf } from '../../scenario/problems.js';
import type { Capacity } from './figures.js';
import { type CapacityOptions, findCapacity } from './find.js';

const DEFAULT_HEADROOM = '30%';

function sloFromFlags(texts: readonly string[]): SloSpec {
  const pairs = texts.flatMap((text) => text.split(',')).map((pair) => pair.split('=').map((part) => part.trim()));
  const odd = pairs.find((pair) => pair.length !== 2);
  if (odd) throw new InputError(`--slo needs a name and a limit, such as p99=100ms; got "${odd.join('=')}".`);
  const parsed = sloSchema.safeParse(Object.fromEntries(pairs), { error: plainWords });
  if (parsed.success) return parsed.data;
  const problems = problemsOf(parsed.error.issues).map(({ path, message }) => `--slo ${path.join('.')}: ${message}`);
  throw new InputError(problems.join('\n'));
}

/** The rates must be in range and, as far as they are given, in this order. */
function assertRising(rates: Record<string, number | undefined>): void {
  let below: [flag: string, rate: number] | undefined;
  for (const [flag, rate] of Object.entries(rates)) {
    if (rate === undefined) continue;
    if (!(rate >= LOAD_LIMITS.minRate && rate <= LOAD_LIMITS.maxRate))
      throw new InputError(`${flag} needs calls a second, from ${LOAD_LIMITS.minRate} to 1,000,000; got ${rate}.`);
    if (below && below[1] > rate) throw new InputError(`${below.join(' ')} is above ${flag} ${rate}; lower it.`);
    below = [flag, rate];
  }
}

function planOf(forRate: number | undefined, headroomText: string | undefined): CapacityOptions['plan'] {
  if (forRate === undefined) {
    if (headroomText !== undefined) throw new InputError('--headroom needs --plan-for.');
    return undefined;
  }
  if (!(forRate > 0 && Number.isFinite(forRate))) throw new InputError('--plan-for needs calls a second, above 0.');
  const headroom = toFraction(headroomText ?? DEFAULT_HEADROOM, '--headroom');
  if (headroom === 1) throw new InputError('--headroom must be under 100%.');
  return { forRate, headroom };
}

/** That even the lowest rate fails is an answer about the server too. A step that was spoiled and run again is no flaw. */
function exitCodeOf({ summary, interrupted }: RunResult): number {
  const isAnswer = ({ outcome, rate, curve }: Capacity): boolean =>
    (outcome === 'lowest-fails' || (rate !== null && outcome !== 'no-recovery')) &&
    !curve.some(({ step, missed, repeated }) => step === 'confirm' && !repeated && missed.includes('generator'));
  if (interrupted) return EXIT.interrupted;
  return summary.complete && summary.capacity?.every(isAnswer) ? EXIT.done : EXIT.notMeasured;
}

export default defineCommand({
  usage: 'capacity [scenario]',
  summary: 'Find the highest rate that meets an SLO',
  flags: (program) =>
    groupFlags(mappingFlags(program))
      .positional('scenario', { type: 'string', describe: 'A YAML or JSON scenario with an slo' })
      .options({
        ...resultFlags,
        ...loadFlags,
        ...armFlags,
        rate: numberFlag('rate', 'The rate that the search starts at'),
        arrivals: textFlag('poisson (the default) or constant'),
        passes: numberFlag('passes', 'The fewest passes in a step'),
        duration: textFlag('How long a search step lasts; a confirmation is five times that'),
        slo: { ...textFlag("A limit, such as p99=100ms, over the scenario's; repeatable"), array: true },
        'min-rate': numberFlag('min-rate', 'The lowest rate to search at'),
        'max-rate': numberFlag('max-rate', 'The highest rate to send (100000)'),
        'max-time': textFlag('Stop within this time, and report what has passed'),
        'plan-for': numberFlag('plan-for', 'Give the replicas and cost for this many calls a second'),
        headroom: textFlag(`With --plan-for: the share of each replica to leave unused (${DEFAULT_HEADROOM})`),
        'include-text': { type: 'boolean', describe: 'Keep prompts and replies in the run folder' },
      })
      .example('$0 capacity scenario.yaml --plan-for 2000', '')
      .example('$0 capacity --url http://127.0.0.1:9000 --api moderations --slo p99=50ms', ''),
  async action(flags) {
    const { rate: startRate, minRate, maxRate } = flags;
    assertRising({ '--min-rate': minRate, '--rate': startRate, '--max-rate': maxRate });
    const plan = planOf(flags.planFor, flags.headroom);
    const maxTimeMs = flags.maxTime === undefined ? undefined : toMs(flags.maxTime, '--max-time');
    const slo = sloFromFlags(flags.slo ?? []);
    const loaded = await scenarioOf({ ...flags, rate: undefined });
    for (const scenario of [loaded.scenario, loaded.masked]) scenario.slo = { ...(scenario.slo as SloSpec), ...slo };
    const result = await measuring(flags, (options) =>
      findCapacity(loaded, { ...options, startRate, minRate, maxRate, maxTimeMs, plan }),
    );
    printResult(result, flags.json);
    return exitCodeOf(result);
  },
});
