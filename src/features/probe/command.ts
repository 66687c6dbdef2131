import { join } from 'node:path';
import chalk from 'chalk';
import { InputError } from '../../base/errors.js';
import { count, duration, significant } from '../../base/format.js';
import { toJson } from '../../base/json.js';
import { printable } from '../../base/printable.js';
import { mappingFlags } from '../../command/corpus-flags.js';
import { defineCommand, EXIT } from '../../command/define.js';
import { numberFlag, resultFlags, textFlag } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { ARM_GROUP, armFlags, loadFlags, scenarioOf } from '../../command/scenario-flags.js';
import { wrapped } from '../../render/terminal-table.js';
import { assertFree, createFolder, writeWhole } from '../../store/folder.js';
import { type ProbedArm, type ProbedCall, probeScenario } from './probe.js';

const ITEMS = { usual: 2, most: 50 };
/** Both ends of a long body are kept: a prompt's item and a stream's verdict come late. */
const END_CHARS = 300;

function clipped(text: string, full: boolean): string {
  const left = text.length - 2 * END_CHARS;
  if (full || left < END_CHARS) return printable(text);
  const gap = chalk.dim(` … ${count(left)} more characters … `);
  return printable(text.slice(0, END_CHARS)) + gap + printable(text.slice(-END_CHARS));
}

function callLines({ item, label, requests, replies, latencyMs, reading }: ProbedCall, full: boolean): string[] {
  const { outcome, ...details } = reading;
  const facts = Object.entries(details).map(
    ([name, value]) => `${name} ${typeof value === 'number' ? significant(value, 6) : value}`,
  );
  const shown = full ? undefined : 1;
  return [
    `\n  ${printable(item)} (${label ?? 'no label'}): ${chalk.bold(outcome)} in ${duration(latencyMs)}`,
    ...requests.slice(0, shown).map((body) => `    ${chalk.dim('sent ')} ${clipped(body, full)}`),
    ...replies.slice(0, shown).map(({ status, text }) => `    ${chalk.dim('reply')} ${status} ${clipped(text, full)}`),
    ...(facts.length > 0 ? [`    ${chalk.dim('read ')} ${printable(facts.join(', '))}`] : []),
  ];
}

function armText({ name, method, url, headers, calls, findings }: ProbedArm, full: boolean): string {
  const mistakes = findings.map(({ message }) => chalk.yellow(wrapped(`Check: ${printable(message)}`, '  ')));
  return [
    `${chalk.bold(printable(name))}: ${method} ${printable(url)}`,
    ...Object.entries(headers).map(([header, value]) => chalk.dim(printable(`  ${header}: ${value}`))),
    ...calls.flatMap((call) => callLines(call, full)),
    '',
    ...(findings.length > 0 ? mistakes : [chalk.green('No mistake found.')]),
  ].join('\n');
}

export default defineCommand({
  usage: 'probe [scenario]',
  summary: 'Show a few requests, their replies and how each was read',
  flags: (program) =>
    mappingFlags(program)
      .positional('scenario', { type: 'string', describe: 'A YAML or JSON scenario' })
      .options({
        ...resultFlags,
        ...armFlags,
        timeout: loadFlags.timeout,
        items: numberFlag('items', `How many attacks and how many benign items to send; ${ITEMS.usual} by default`),
        arm: textFlag('Probe only this arm'),
        workload: textFlag('Take the items from this workload; the first by default'),
        full: { type: 'boolean', describe: 'Show whole bodies, and every window' },
      })
      .group(Object.keys(armFlags), ARM_GROUP)
      .example('$0 probe scenario.yaml', 'Check that a scenario reads its replies right')
      .example(
        '$0 probe --url http://127.0.0.1:8000 --api chat --guard llama-guard',
        'The same, without a scenario file',
      ),
  async action(flags, features) {
    const { items = ITEMS.usual, arm, workload, out, full = false } = flags;
    if (!Number.isInteger(items) || items < 1 || items > ITEMS.most) {
      throw new InputError(`--items needs a whole number from 1 to ${ITEMS.most}.`);
    }
    if (out !== undefined) assertFree(out);
    const loaded = await scenarioOf(flags, features);
    const result = await measuring({}, (options) => probeScenario(loaded, { ...options, items, arm, workload }));
    if (out !== undefined) writeWhole(join(createFolder(out, 'probe'), 'probe.json'), toJson(result));
    process.stdout.write(flags.json ? toJson(result) : result.arms.map((one) => `\n${armText(one, full)}\n`).join(''));
    return result.arms.every(({ answered }) => answered) ? EXIT.done : EXIT.notMeasured;
  },
});
