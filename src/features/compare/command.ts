import { defineCommand, EXIT } from '../../command/define.js';
import { briefFlags, textFlag } from '../../command/flags.js';
import { print, printReportPath } from '../../command/result.js';
import { comparisonBrief } from './brief.js';
import { terminalComparison } from './tables.js';
import { compare } from './verb.js';

export default defineCommand({
  usage: 'compare <runs..>',
  summary: 'Show the differences between arms, within or across runs',
  flags: (program) =>
    program
      .positional('runs', { type: 'string', array: true, demandOption: true, describe: 'Run folders or summaries' })
      .options({ ...briefFlags, arm: { ...textFlag('Compare every two of these arms; repeatable'), array: true } })
      .example('$0 compare reports/two-arms', 'Compare the arms of one run')
      .example('$0 compare reports/vllm reports/sglang', 'Compare two runs'),
  async action({ runs, arm, out, ...flags }, features) {
    const comparison = await compare(features, runs, { arm, out });
    const signpost = out === undefined ? undefined : () => printReportPath(out);
    print(
      {
        data: comparison,
        brief: () => comparisonBrief(comparison),
        whole: () => terminalComparison(comparison),
        signpost,
      },
      flags,
    );
    return comparison.pairs.every(({ valid }) => valid) ? EXIT.done : EXIT.notMeasured;
  },
});
