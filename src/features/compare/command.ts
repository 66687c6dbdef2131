import { toJson } from '../../base/json.js';
import { defineCommand, EXIT } from '../../command/define.js';
import { resultFlags, textFlag } from '../../command/flags.js';
import { printReportPath } from '../../command/result.js';
import { terminalComparison } from './tables.js';
import { compare } from './verb.js';

export default defineCommand({
  usage: 'compare <runs..>',
  summary: 'Show the differences between arms, within or across runs',
  flags: (program) =>
    program
      .positional('runs', { type: 'string', array: true, demandOption: true, describe: 'Run folders or summaries' })
      .options({ ...resultFlags, arm: { ...textFlag('Compare every two of these arms; repeatable'), array: true } })
      .example('$0 compare reports/two-arms', '')
      .example('$0 compare reports/vllm reports/sglang', ''),
  async action({ runs, arm, out, json }, features) {
    const comparison = await compare(features, runs, { arm, out });
    process.stdout.write(json ? toJson(comparison) : terminalComparison(comparison));
    if (out !== undefined) printReportPath(out);
    return comparison.pairs.every(({ valid }) => valid) ? EXIT.done : EXIT.notMeasured;
  },
});
