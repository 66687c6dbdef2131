import { defineCommand } from '../../command/define.js';
import { briefFlags } from '../../command/flags.js';
import { print, printReportPath } from '../../command/result.js';
import { terminalSheet } from '../../render/sheet.js';
import { trendBrief } from './brief.js';
import { trendSheet } from './tables.js';
import { trend } from './verb.js';

export default defineCommand({
  usage: 'trend <runs..>',
  summary: 'Follow the figures of nightly runs, and find where one changed',
  flags: (program) =>
    program
      .positional('runs', {
        type: 'string',
        array: true,
        demandOption: true,
        describe: 'Run folders, summaries or baselines',
      })
      .options(briefFlags)
      .example('$0 trend nightly/*', 'Find where a figure changed')
      .example('$0 trend nightly/* --out trend', 'Also write a page, and benchmark.json'),
  async action({ runs, out, ...flags }, features) {
    const result = await trend(features, runs, { out });
    const signpost = out === undefined ? undefined : () => printReportPath(out);
    print(
      { data: result, brief: () => trendBrief(result), whole: () => terminalSheet(trendSheet(result)), signpost },
      flags,
    );
    return undefined;
  },
});
