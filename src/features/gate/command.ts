import { writeFileSync } from 'node:fs';
import { codeOf, fileError, InputError, MeasurementError } from '../../base/errors.js';
import { toJson } from '../../base/json.js';
import { printable } from '../../base/printable.js';
import { defineCommand } from '../../command/define.js';
import { resultFlags, textFlag } from '../../command/flags.js';
import { asBaseline, type Digest } from '../../figures/stored/digest.js';
import { readStored } from '../../figures/stored/read.js';
import { readScenario } from '../../scenario/read.js';
import { assertFree, createFolder } from '../../store/folder.js';
import { blockOf, expectFlag, recordedBlock, ruleFlags, specOf } from './flags.js';
import { problemsWith } from './gate.js';
import { GATE_EXITS, GATE_FORMATS, gateStored, writeGateFiles } from './gate-stored.js';
import { gateOf } from './rules.js';

const FORMATS = Object.keys(GATE_FORMATS) as (keyof typeof GATE_FORMATS)[];
const JUDGING_FLAGS = [...Object.keys({ ...ruleFlags, ...expectFlag, ...resultFlags }), 'scenario', 'format'];

function saveBaseline(run: Digest, file: string): void {
  const problems = problemsWith(run, 'The run');
  if (problems.length > 0) throw new MeasurementError(problems.join('\n'));
  try {
    writeFileSync(file, toJson(asBaseline(run)), { flag: 'wx' });
  } catch (error) {
    throw codeOf(error) === 'EEXIST' ? new InputError(`${file} exists; remove it first.`) : fileError(file, error);
  }
  console.error(`Baseline: ${printable(file)}`);
}

export default defineCommand({
  usage: 'gate <run>',
  summary: 'Pass or fail a run, by limits or against a baseline',
  flags: (program) =>
    program
      .positional('run', { type: 'string', demandOption: true, describe: 'A run folder or its summary' })
      .options({
        ...ruleFlags,
        ...expectFlag,
        scenario: textFlag('Take the gate block from this file, not from the run'),
        'flags-only': { type: 'boolean', conflicts: 'scenario', describe: 'Ignore the gate block' },
        ...resultFlags,
        format: { ...textFlag('What to print'), choices: FORMATS, conflicts: 'json' },
        'save-baseline': {
          ...textFlag('Instead of judging, write a small file for --against'),
          conflicts: JUDGING_FLAGS,
        },
      })
      .example('$0 gate reports/pr --max p99=50ms --min tpr=90%', '')
      .example('$0 gate reports/pr --against baseline.json --tolerance 10%,2ms', '')
      .example('$0 gate reports/faults --expect hang=closed --max recovery=5s', '')
      .epilog('Exit codes: 0 passed, 1 failed, 2 bad input, 3 the run is not valid, 4 inconclusive.'),
  async action(flags) {
    const { out, scenario, json, format = json ? 'json' : 'table' } = flags;
    const spec = specOf(flags);
    if (out !== undefined) assertFree(out);
    const run = await readStored(flags.run);
    if (flags.saveBaseline !== undefined) return void saveBaseline(run.digest, flags.saveBaseline);

    const recorded = flags.flagsOnly ? {} : run.digest.scenario;
    const gate = gateOf(scenario === undefined ? recordedBlock(recorded) : blockOf(await readScenario(scenario)), spec);
    const stored = gate.against === undefined ? undefined : (await readStored(gate.against)).digest;
    const result = await gateStored(gate, run, stored);
    if (out !== undefined) writeGateFiles(createFolder(out, 'gate'), result);
    process.stdout.write(GATE_FORMATS[format](result));
    return GATE_EXITS[result.outcome];
  },
});
