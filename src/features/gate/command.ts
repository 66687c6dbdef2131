import { printable } from '../../base/printable.js';
import { defineCommand } from '../../command/define.js';
import { briefFlags, numberFlag, OUTPUT, textFlag } from '../../command/flags.js';
import { readStored } from '../../figures/stored/read.js';
import type { Features } from '../../product/feature.js';
import { gateExtensions } from './extension.js';
import { ruleFlags, specOf } from './flags.js';
import { gate, saveBaseline } from './gate-stored.js';
import { GATE_EXITS, GATE_FORMATS, printGate } from './print.js';
import { withVerdicts } from './verdicts.js';

const LATE_BASELINE =
  'railgauge itself ran late in this run, which can leave gates against it inconclusive. A quieter run is a better baseline.';

const extraFlags = (features: Features): object =>
  Object.assign({}, ...gateExtensions(features).map(({ flags }) => flags));

export default defineCommand({
  usage: 'gate <run>',
  summary: 'Pass or fail a run, by limits or against a baseline',
  flags: (program, features) =>
    program
      .positional('run', { type: 'string', demandOption: true, describe: 'A run folder or its summary' })
      .options({
        ...ruleFlags,
        ...extraFlags(features),
        rate: numberFlag('rate', 'Apply the rules that name no rate to this one only'),
        scenario: textFlag('Take the gate block from this file, not from the run'),
        'flags-only': {
          type: 'boolean',
          conflicts: 'scenario',
          describe: "Ignore the scenario's gate block, and apply only these flags",
        },
        ...briefFlags,
        format: { ...textFlag('How to print the result'), group: OUTPUT, choices: GATE_FORMATS, conflicts: 'json' },
        'save-baseline': {
          ...textFlag('Instead of judging, write a small file for --against'),
          conflicts: [
            ...Object.keys({ ...ruleFlags, ...extraFlags(features), ...briefFlags }),
            'scenario',
            'format',
            'rate',
          ],
        },
      })
      .group(['max', 'min', ...Object.keys(extraFlags(features))], 'Limits:')
      .group(['against', 'against-arm', 'tolerance', 'accuracy-tolerance', 'on', 'save-baseline'], 'Baseline:')
      .group(['arm', 'workload', 'rate', 'inconclusive', 'scenario', 'flags-only'], 'Applying the rules:')
      .example('$0 gate reports/pr --max p99=50ms --min tpr=90%', 'Hold a run to limits')
      .example(
        '$0 gate reports/pr --against baseline.json --tolerance 10%,2ms',
        'Fail if it is worse than a stored baseline',
      )
      .example(
        '$0 gate reports/faults --expect hang=closed --max recovery=5s',
        'Check what a gateway does under a fault',
      )
      .epilog('Exit codes: 0 passed, 1 failed, 2 bad input, 3 the run is not valid, 4 inconclusive.'),
  async action(flags, features) {
    const { out, scenario, flagsOnly, json, format = json ? 'json' : 'table' } = flags;
    if (flags.saveBaseline !== undefined) {
      const run = await withVerdicts(await readStored(flags.run, features));
      saveBaseline(run, flags.saveBaseline);
      if (run.warnings.some(({ code }) => code === 'send-lag')) console.error(LATE_BASELINE);
      return void console.error(`Baseline: ${printable(flags.saveBaseline)}`);
    }
    const result = await gate(features, flags.run, {
      ...specOf(flags, gateExtensions(features)),
      ...(flags.rate !== undefined && { rate: flags.rate }),
      scenario,
      flagsOnly,
      out,
    });
    printGate(result, format, flags.verbose);
    return GATE_EXITS[result.outcome];
  },
});
