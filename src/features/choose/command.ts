import { defineCommand } from '../../command/define.js';
import { briefFlags, trafficFlags } from '../../command/flags.js';
import { print, printReportPath } from '../../command/result.js';
import { terminalSheet } from '../../render/sheet.js';
import { GATE_EXITS, gateExtensions, repeatedFlag, ruleFlags, specOf } from '../gate/index.js';
import { choiceBrief } from './brief.js';
import { choiceSheet } from './tables.js';
import { choose } from './verb.js';

export default defineCommand({
  usage: 'choose <run>',
  summary: 'Recommend a guardrail and its threshold, within a budget',
  flags: (program) =>
    program
      .positional('run', { type: 'string', demandOption: true, describe: 'A run folder' })
      .options({
        max: ruleFlags.max,
        min: ruleFlags.min,
        arm: repeatedFlag('Choose among these arms only'),
        workload: repeatedFlag('Hold them to the budget in these workloads only'),
        ...trafficFlags,
        ...briefFlags,
      })
      .group(['max', 'min', 'arm', 'workload'], 'Budget:')
      .example(
        '$0 choose reports/three-guards --max p95=300ms --max fpr=1%',
        'Pick the best guardrail within two limits',
      )
      .example('$0 choose reports/three-guards', "Take the run's slo as the budget")
      .epilog(
        'Exit codes: 0 there is a choice, 1 none meets the budget, 2 bad input, 3 the run is not valid, 4 not yet known.',
      ),
  async action({ run, max, min, arm, workload, attackShare, perDay, out, ...flags }, features) {
    const limits = specOf({ max, min }, gateExtensions(features));
    const result = await choose(features, run, { ...limits, arm, workload, attackShare, perDay, out });
    const signpost = out === undefined ? undefined : () => printReportPath(out);
    // The answer, which is printed last, is the first of the conclusions.
    const whole = (): string => terminalSheet({ ...choiceSheet(result), conclusion: result.conclusion.slice(1) });
    print({ data: result, brief: () => choiceBrief(result), whole, signpost }, flags);
    return GATE_EXITS[result.decision];
  },
});
