import { join } from 'node:path';
import { toJson } from '../../base/json.js';
import { printable } from '../../base/printable.js';
import { defineCommand } from '../../command/define.js';
import { numberFlag, resultFlags, trafficFlags } from '../../command/flags.js';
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
        describe: 'Rows of id,label,prediction[,score][,family]; 1 is attack or flagged. Paired by id',
      })
      .options({
        ...trafficFlags,
        seed: numberFlag('seed', 'Picks the holdout when the files have no split column (default: 1)'),
        ...resultFlags,
      })
      .example('$0 score regex.csv model.csv', 'Score two guardrails and compare them')
      .example('$0 score model.csv --attack-share 0.1% --per-day 100000', 'With false alarms a day'),
  async action({ files, attackShare, perDay, seed, out, json }, features) {
    const progress = { note: (text: string) => console.error(printable(text)) };
    const scores = await score(features, files, { attackShare, perDay, seed, out, progress });
    if (out !== undefined) console.error(`Report: ${printable(join(out, 'score.md'))}`);
    process.stdout.write(json ? toJson(scores) : terminalSheet(scoreSheetOf(scores), TERMINAL_ROWS));
    return undefined;
  },
});
