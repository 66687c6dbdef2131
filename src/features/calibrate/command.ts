import { InputError } from '../../base/errors.js';
import { defineCommand, EXIT } from '../../command/define.js';
import { numberFlag, resultFlags } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { deliverSheet } from '../../command/result.js';
import { LOAD_LIMITS } from '../../scenario/load.js';
import { assertFree } from '../../store/folder.js';
import { calibrate } from './calibrate.js';
import { calibrationTables } from './tables.js';

export default defineCommand({
  usage: 'calibrate',
  summary: "Measure this machine's noise floor and highest valid rate",
  flags: (program) =>
    program
      .options({
        ...resultFlags,
        pacing: {
          choices: ['spin', 'nap'] as const,
          requiresArg: true,
          describe: 'How to wait between sends; spin by default',
        },
        'max-rate': numberFlag('max-rate', 'Try no more calls a second than this'),
      })
      .example('$0 calibrate', 'Find what this machine can measure')
      .example('$0 calibrate --pacing nap --max-rate 5000', 'The same with naps, up to 5,000 calls a second'),
  async action(flags) {
    const { pacing, maxRate, out } = flags;
    if (maxRate !== undefined && !(maxRate >= 100 && maxRate <= LOAD_LIMITS.maxRate)) {
      throw new InputError(`--max-rate needs calls a second, from 100 to 1,000,000; got ${maxRate}.`);
    }
    if (out !== undefined) assertFree(out);
    const result = await measuring({}, ({ signal, progress }) => calibrate({ pacing, maxRate, signal, progress }));
    const sheet = { name: 'calibration', title: 'Calibration', tables: calibrationTables(result) };
    process.stdout.write(deliverSheet(result, sheet, flags));
    return result.highestRate.rate === null ? EXIT.notMeasured : EXIT.done;
  },
});
