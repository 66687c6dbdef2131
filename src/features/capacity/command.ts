import { InputError } from '../../base/errors.js';
import { toMs } from '../../base/units.js';
import { mappingFlags } from '../../command/corpus-flags.js';
import { defineCommand, EXIT } from '../../command/define.js';
import { measuringFlags, numberFlag, textFlag, wordFlag } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { printResult } from '../../command/result.js';
import { ARRIVALS, armFlags, groupFlags, loadFlags, scenarioOf } from '../../command/scenario-flags.js';
import type { RunResult } from '../../product/measuring.js';
import { type SloSpec, sloSchema } from '../../scenario/metrics.js';
import { plainWords, problemsOf } from '../../scenario/problems.js';
import type { Capacity } from './figures.js';
import { findCapacity } from './find.js';
import { DEFAULT_HEADROOM } from './options.js';

function sloFromFlags(texts: readonly string[]): SloSpec {
  const pairs = texts.flatMap((text) => text.split(',')).map((pair) => pair.split('=').map((part) => part.trim()));
  const odd = pairs.find((pair) => pair.length !== 2);
  if (odd) throw new InputError(`--slo needs a name and a limit, such as p99=100ms; got "${odd.join('=')}".`);
  const parsed = sloSchema.safeParse(Object.fromEntries(pairs), { error: plainWords });
  if (parsed.success) return parsed.data;
  const problems = problemsOf(parsed.error.issues).map(({ path, message }) => `--slo ${path.join('.')}: ${message}`);
  throw new InputError(problems.join('\n'));
}

/** That even the lowest rate fails is an answer about the server too. A step that was spoiled and run again is no flaw. */
function exitCodeOf({ summary, interrupted }: RunResult): number {
  const isAnswer = ({ outcome, rate, curve, limitedBy }: Capacity): boolean =>
    ((outcome === 'lowest-fails' && limitedBy !== 'background') || (rate !== null && outcome !== 'no-recovery')) &&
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
        ...measuringFlags,
        ...armFlags,
        ...loadFlags,
        rate: numberFlag('rate', 'The rate that the search starts at'),
        arrivals: wordFlag('How calls are spaced: poisson (the default) or constant', ARRIVALS),
        passes: numberFlag('passes', 'The fewest passes in a step'),
        duration: textFlag('The least length of a search step; a confirmation is five steps long'),
        slo: { ...textFlag("A limit such as p99=100ms, which overrides the scenario's; repeatable"), array: true },
        'min-rate': numberFlag('min-rate', 'The lowest rate to search at'),
        'max-rate': numberFlag('max-rate', 'The highest rate to send; 100000 by default'),
        'max-time': textFlag('Stop within this time, and report what has passed'),
        hold: textFlag('Confirm the rate by holding it for at least this long, such as 5m'),
        'plan-for': numberFlag('plan-for', 'Give the replicas and cost for this many calls, or tasks, a second'),
        headroom: textFlag(
          `With --plan-for: the share of each replica to leave unused; ${DEFAULT_HEADROOM} by default`,
        ),
      })
      .group(['slo', 'min-rate', 'max-rate', 'max-time', 'hold', 'plan-for', 'headroom'], 'Search:')
      .example(
        '$0 capacity scenario.yaml --plan-for 2000',
        'Find the capacity, and the replicas for 2,000 calls a second',
      )
      .example(
        '$0 capacity --url http://127.0.0.1:9000 --api moderations --slo p99=50ms',
        'Search without a scenario file',
      ),
  async action(flags, features) {
    const { rate: startRate, minRate, maxRate } = flags;
    const { planFor: forRate, headroom } = flags;
    if (forRate === undefined && headroom !== undefined) throw new InputError('--headroom needs --plan-for.');
    const plan = forRate === undefined ? undefined : { forRate, headroom };
    const maxTimeMs = flags.maxTime === undefined ? undefined : toMs(flags.maxTime, '--max-time');
    const holdMs = flags.hold === undefined ? undefined : toMs(flags.hold, '--hold');
    const slo = sloFromFlags(flags.slo ?? []);
    const loaded = await scenarioOf({ ...flags, rate: undefined }, features);
    for (const scenario of [loaded.scenario, loaded.masked]) scenario.slo = { ...(scenario.slo as SloSpec), ...slo };
    const result = await measuring(flags, (options) =>
      findCapacity(features, loaded, { ...options, startRate, minRate, maxRate, maxTimeMs, holdMs, plan }),
    );
    printResult(result, flags, features);
    return exitCodeOf(result);
  },
});
