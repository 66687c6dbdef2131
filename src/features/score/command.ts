import { join } from 'node:path';
import { toJson } from '../../base/json.js';
import { printable } from '../../base/printable.js';
import { defineCommand } from '../../command/define.js';
import { numberFlag, resultFlags, textFlag, trafficFlags } from '../../command/flags.js';
import { FORMATS } from '../../corpus/workload-spec.js';
import { terminalSheet } from '../../render/sheet.js';
import { scoreSheetOf } from './tables.js';
import { score } from './verb.js';

const TERMINAL_ROWS = 100;

export default defineCommand({
  usage: 'score <files..>',
  summary: 'Score verdicts that were recorded elsewhere',
  flags: (program) =>
    program
      .positional('files', {
        type: 'string',
        array: true,
        demandOption: true,
        describe:
          "Rows of id,label,prediction[,score][,family]; 1 is attack or flagged. Paired by id. Or a run's calls.csv",
      })
      .options({
        ...trafficFlags,
        seed: numberFlag('seed', 'Picks the holdout when the files have no split column (default: 1)'),
        format: { ...textFlag('How the files are written, where their names do not tell'), choices: FORMATS },
        ...resultFlags,
      })
      .example('$0 score regex.csv model.csv', 'Score two guardrails and compare them')
      .example('$0 score model.csv --attack-share 0.1% --per-day 100000', 'With false alarms a day'),
  async action({ files, attackShare, perDay, seed, format, out, json }, features) {
    const progress = { note: (text: string) => console.error(printable(text)) };
    const scores = await score(features, files, { attackShare, perDay, seed, format, out, progress });
    if (out !== undefined) console.error(`Report: ${printable(join(out, 'score.md'))}`);
    process.stdout.write(json ? toJson(scores) : terminalSheet(scoreSheetOf(scores), TERMINAL_ROWS));
    return undefined;
  },
});
