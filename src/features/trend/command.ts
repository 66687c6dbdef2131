import { toJson } from '../../base/json.js';
import { defineCommand } from '../../command/define.js';
import { resultFlags } from '../../command/flags.js';
import { printReportPath } from '../../command/result.js';
import { terminalSheet } from '../../render/sheet.js';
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
      .options(resultFlags)
      .example('$0 trend nightly/*', '')
      .example('$0 trend nightly/* --out trend', 'With a page, and benchmark.json'),
  async action({ runs, out, json }, features) {
    const result = await trend(features, runs, { out });
    process.stdout.write(json ? toJson(result) : terminalSheet(trendSheet(result)));
    if (out !== undefined) printReportPath(out);
    return undefined;
  },
});
