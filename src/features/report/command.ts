import { printable } from '../../base/printable.js';
import { defineCommand } from '../../command/define.js';
import { resultFlags, textFlag } from '../../command/flags.js';
import { printResult } from '../../command/result.js';
import { rebuild } from './report.js';

export default defineCommand({
  usage: 'report <run>',
  summary: "Rebuild a run's reports from its call log",
  flags: (program) =>
    program
      .positional('run', { type: 'string', demandOption: true, describe: 'A run folder' })
      .options({ ...resultFlags, format: { ...textFlag('Also export cells.csv and calls.csv'), choices: ['csv'] } })
      .example('$0 report reports/guard-check-20260301-120000', '')
      .example('$0 report reports/guard-check-20260301-120000 --format csv', ''),
  async action({ run: path, out, json, format }, features) {
    const { exports, ...result } = await rebuild(features, path, { out, csv: format === 'csv' });
    printResult(result, json, features);
    for (const file of exports) console.error(`Export: ${printable(file)}`);
    return undefined;
  },
});
