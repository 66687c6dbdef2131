import { toMs } from '../../base/units.js';
import { mappingFlags } from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { resultFlags, textFlag } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { armFlags, groupFlags, loadFlags, scenarioOf } from '../../command/scenario-flags.js';
import { asksForGate, runGateFlags } from '../gate/flags.js';
import { runAsAsked, shardFlags } from '../shards/flags.js';

export default defineCommand({
  usage: 'run [scenario]',
  summary: 'Measure added latency and accuracy',
  flags: (program) =>
    mappingFlags(groupFlags(program))
      .positional('scenario', { type: 'string', describe: 'A YAML or JSON scenario' })
      .options({
        ...resultFlags,
        ...loadFlags,
        ...armFlags,
        ...runGateFlags,
        ...shardFlags,
        'include-text': { type: 'boolean', describe: 'Keep prompts and replies in the run folder' },
        'closed-loop': { type: 'boolean', describe: 'Repeat each cell with autocannon, for contrast' },
        'max-time': textFlag('Refuse a plan that is longer than this, and stop when it is up'),
      })
      .group(Object.keys(runGateFlags), 'Gate:')
      .group(Object.keys(shardFlags), 'More than one core:')
      .example('$0 run scenario.yaml', '')
      .example('$0 run scenario.yaml --gate --max-time 5m', '')
      .example('$0 run --url http://127.0.0.1:9000 --api moderations --rate 100', ''),
  async action(flags) {
    const maxTimeMs = flags.maxTime === undefined ? undefined : toMs(flags.maxTime, '--max-time');
    const loaded = await scenarioOf(flags);
    // The code for gates and reports is loaded when it is needed, to keep the start of a run short.
    const gate = asksForGate(flags) ? await (await import('../gate/gate-run.js')).gatedRun(flags, loaded) : null;
    const result = await measuring(flags, (options) =>
      runAsAsked(flags, loaded, { ...options, ...gate?.options, maxTimeMs, closedLoop: flags.closedLoop }),
    );
    if (gate) return gate.conclude(result, flags.json);
    const { exitCodeOf, printResult } = await import('../../command/result.js');
    printResult(result, flags.json);
    return exitCodeOf(result);
  },
});
