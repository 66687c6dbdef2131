import { defineCommand } from '../../command/define.js';
import { briefFlags } from '../../command/flags.js';
import { exitCodeOf, printResult } from '../../command/result.js';
import { mergeRuns } from './merge.js';

export default defineCommand({
  usage: 'merge <runs..>',
  summary: 'Join the shards of one run',
  flags: (program) =>
    program
      .positional('runs', { type: 'string', array: true, demandOption: true, describe: 'The folder of every shard' })
      .options(briefFlags)
      .example('$0 merge shards/0 shards/1 shards/2 --out reports/whole', 'Join three shards'),
  async action({ runs, out, ...flags }, features) {
    const result = await mergeRuns(features, runs, out);
    printResult(result, flags, features);
    return exitCodeOf(result);
  },
});
