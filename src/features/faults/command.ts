import { defineCommand } from '../../command/define.js';
import { measuringFlags } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { exitCodeOf, printResult } from '../../command/result.js';
import { loadFlags, scenarioOf } from '../../command/scenario-flags.js';
import { runFaults } from './run-faults.js';

// A case is always one round.
const { rounds: _, ...load } = loadFlags;

export default defineCommand({
  usage: 'faults <scenario>',
  summary: 'Break the detector behind a gateway, and time what happens',
  flags: (program) =>
    program
      .positional('scenario', { type: 'string', demandOption: true, describe: 'A scenario with a faults section' })
      .options({
        ...measuringFlags,
        ...load,
      })
      .group(Object.keys(load), 'Load:')
      .example('$0 faults scenario.yaml --rate 20', "Run the scenario's fault cases"),
  async action(flags, features) {
    const loaded = await scenarioOf(flags, features);
    const result = await measuring(flags, (options) => runFaults(features, loaded, options));
    printResult(result, flags, features);
    return exitCodeOf(result);
  },
});
