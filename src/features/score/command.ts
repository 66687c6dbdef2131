import { join } from 'node:path';
import { printable } from '../../base/printable.js';
import { defineCommand } from '../../command/define.js';
import { briefFlags, numberFlag, textFlag, trafficFlags } from '../../command/flags.js';
import { print } from '../../command/result.js';
import { FORMATS } from '../../corpus/workload-spec.js';
import { terminalSheet } from '../../render/sheet.js';
import { scoreBrief } from './brief.js';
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
        seed: numberFlag('seed', 'Picks the holdout when the files have no split column; 1 by default'),
        format: { ...textFlag('How the files are written, where their names do not tell'), choices: FORMATS },
        ...briefFlags,
      })
      .example('$0 score regex.csv model.csv', 'Score two guardrails and compare them')
      .example('$0 score model.csv --attack-share 0.1% --per-day 100000', 'Also give the false alarms a day'),
  async action({ files, attackShare, perDay, seed, format, out, ...flags }, features) {
    const progress = { note: (text: string) => console.error(printable(text)) };
    const scores = await score(features, files, { attackShare, perDay, seed, format, out, progress });
    const signpost = out === undefined ? undefined : () => console.error(`Report: ${printable(join(out, 'score.md'))}`);
    const whole = (): string => terminalSheet(scoreSheetOf(scores), TERMINAL_ROWS);
    print({ data: scores, brief: () => scoreBrief(scores), whole, signpost }, flags);
    return undefined;
  },
});
