import { toMs } from '../../base/units.js';
import { mappingFlags } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { briefFlags, isVerbose, textFlag } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { exitCodeOf, printResult } from '../../command/result.js';
import { armFlags, groupFlags, loadFlags, scenarioOf } from '../../command/scenario-flags.js';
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
        ...briefFlags,
        ...loadFlags,
        ...inFlightFlags,
        ...armFlags,
        ...runGateFlags,
        ...shardFlags,
        'include-text': { type: 'boolean', describe: 'Keep prompts and replies in the run folder' },
        'closed-loop': { type: 'boolean', describe: 'Repeat each cell with autocannon, for contrast' },
        'max-time': textFlag('Refuse a plan that is longer than this, and stop when it is up'),
      })
      .group(Object.keys(inFlightFlags), 'Load, with or without a file:')
      .group(Object.keys(runGateFlags), 'Gate:')
      .group(Object.keys(shardFlags), 'More than one core:')
      .example('$0 run scenario.yaml', '')
      .example('$0 run scenario.yaml --gate --max-time 5m', '')
      .example('$0 run --url http://127.0.0.1:9000 --api moderations --rate 100', ''),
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
    printResult(result, flags, features);
    return exitCodeOf(result);
  },
});
