import { toMs } from '../../base/units.js';
import { mappingFlags } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { isVerbose, measuringFlags, textFlag } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { exitCodeOf, printResult, runPrintout } from '../../command/result.js';
import { armFlags, groupFlags, LOAD_GROUP, loadFlags, scenarioOf } from '../../command/scenario-flags.js';
import { gateExtensions, printGatedRun, runGateFlags, specOf } from '../gate/index.js';
import { shardedRun, shardFlags } from '../shards/index.js';
import { inFlightFlags } from '../sweep/index.js';
import { runAndGate } from './run.js';

export default defineCommand({
  usage: 'run [scenario]',
  summary: 'Measure added latency and accuracy',
  flags: (program) =>
    mappingFlags(groupFlags(program))
      .positional('scenario', { type: 'string', describe: 'A YAML or JSON scenario' })
      .options({
        ...measuringFlags,
        ...armFlags,
        ...loadFlags,
        ...inFlightFlags,
        ...runGateFlags,
        ...shardFlags,
        'closed-loop': {
          type: 'boolean',
          describe: 'Repeat each cell with a closed-loop tester (autocannon), for contrast',
        },
        'max-time': textFlag('A time limit, such as 5m: refuse a longer plan, and stop when it is up'),
      })
      .group(Object.keys(inFlightFlags), LOAD_GROUP)
      .group(Object.keys(runGateFlags), 'Gate:')
      .group(Object.keys(shardFlags), 'More than one core:')
      .example('$0 run scenario.yaml', 'Measure a scenario')
      .example('$0 run scenario.yaml --gate --max-time 5m', "Also hold it to the scenario's gate, within five minutes")
      .example(
        '$0 run --url http://127.0.0.1:9000 --api moderations --rate 100',
        'Measure one guardrail without a scenario file',
      ),
  async action(flags, features) {
    const maxTimeMs = flags.maxTime === undefined ? undefined : toMs(flags.maxTime, '--max-time');
    const loaded = await scenarioOf(flags, features);
    const spec = specOf(flags, gateExtensions(features));
    const gate = flags.gate || Object.keys(spec).length > 0 ? spec : undefined;
    const { closedLoop, untilDecided } = flags;
    const result = await measuring(flags, (options) =>
      runAndGate(
        features,
        loaded,
        { ...options, gate, maxTimeMs, closedLoop, untilDecided, isBrief: !isVerbose(flags) },
        shardedRun(flags),
      ),
    );
    if (result.gate) return printGatedRun(result, result.gate, flags, features);
    const usual = runPrintout(result, features);
    const findings = [{ text: "The scenario's gate block was not applied. Add --gate to apply it." }];
    printResult(result, flags, features, loaded.scenario.gate && { brief: () => ({ ...usual.brief(), findings }) });
    return exitCodeOf(result);
  },
});
