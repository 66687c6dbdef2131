import { InputError } from '../../base/errors.js';
import { printable } from '../../base/printable.js';
import { defineCommand } from '../../command/define.js';
import { briefFlags, OUTPUT, textFlag, toNumber } from '../../command/flags.js';
import { printReportPath, printResult, runPrintout } from '../../command/result.js';
import type { Brief } from '../../render/terminal-brief.js';
import { rebuild } from './report.js';

function thresholdOf(text: string): [arm: string, threshold: number] {
  const [, arm, score] = /^(.+)=(.*)$/s.exec(text) ?? [];
  if (arm !== undefined && score !== undefined) return [arm.trim(), toNumber(score, '--threshold')];
  throw new InputError(`--threshold needs an arm and a score, such as small=0.8; got "${text}".`);
}

export default defineCommand({
  usage: 'report <run>',
  summary: "Rebuild a run's reports from its call log",
  flags: (program) =>
    program
      .positional('run', { type: 'string', demandOption: true, describe: 'A run folder' })
      .options({
        ...briefFlags,
        threshold: {
          ...textFlag('Report as if an arm had this threshold, such as small=0.8; repeatable'),
          array: true,
        },
        format: { ...textFlag('Also export cells.csv and calls.csv'), group: OUTPUT, choices: ['csv'] },
      })
      .example('$0 report reports/guard-check-20260301-120000', 'Print a run again, and rebuild its reports')
      .example('$0 report reports/guard-check-20260301-120000 --format csv', 'Also export CSV files'),
  async action({ run: path, out, format, threshold, ...flags }, features) {
    const { exports, ...result } = await rebuild(features, path, {
      out,
      csv: format === 'csv',
      threshold: threshold && Object.fromEntries(threshold.map(thresholdOf)),
    });
    const signpost = (): void => {
      printReportPath(result.folder);
      for (const file of exports) console.error(`Export: ${printable(file)}`);
    };
    const usual = runPrintout(result, features);
    const whatIf = (): Brief => {
      const { answer, ...rest } = usual.brief();
      const verdict = answer.verdict ? `${answer.verdict} (worked out, not measured)` : 'Worked out, not measured';
      return { ...rest, answer: { ...answer, verdict } };
    };
    printResult(result, flags, features, { signpost, ...(threshold && { brief: whatIf }) });
    return undefined;
  },
});
