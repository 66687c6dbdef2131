import chalk from 'chalk';
import wrapAnsi from 'wrap-ansi';
import type { Argv } from 'yargs';
import { groupBy } from '../base/lists.js';
import { READING } from '../command/corpus-flags.js';
import { OUTPUT } from '../command/flags.js';
import { type Flag, type Outline, outlineOf, QUESTION_FLAGS, spellingsOf, takesValue } from '../command/outline.js';
import { WIDTH } from '../render/terminal-table.js';

const PITCH = 'How much latency does a guardrail add at this traffic, and is it still right?';
const EXAMPLES: Outline['examples'] = [
  { line: '$0 demo', purpose: 'See it at work, with nothing to set up' },
  { line: '$0 run --url http://127.0.0.1:9000 --api moderations --rate 100', purpose: 'Measure your own guardrail' },
  { line: '$0 run scenario.yaml --max p99=50ms --min tpr=90%', purpose: 'Measure a scenario, and pass or fail it' },
];

/** Any other command is listed after these. */
const COMMAND_GROUPS: Record<string, readonly string[]> = {
  'First commands:': ['demo', 'init', 'probe'],
  'Measuring commands:': ['run', 'capacity', 'faults', 'profile'],
  'Deciding commands:': ['choose', 'gate', 'compare', 'trend', 'report', 'score'],
};

const OPTIONS = 'Options:';
/** What few readers need, and what every command has, come after the groups that a command declares. */
const LAST_GROUPS = [OPTIONS, READING, OUTPUT];

type Entry = [term: string, meaning: string];

/** wrap-ansi breaks at spaces only, so a value such as a path stays whole. */
const folded = (text: string, indent: number): string =>
  wrapAnsi(text, WIDTH - indent).replaceAll('\n', `\n${' '.repeat(indent)}`);

function section(heading: string, entries: readonly Entry[], termWidth = widthOf(entries)): string {
  const lines = entries.map(
    ([term, meaning]) => `  ${chalk.cyan(term.padEnd(termWidth))}  ${folded(meaning, termWidth + 4)}`,
  );
  return entries.length > 0 ? [chalk.bold(heading), ...lines].join('\n') : '';
}

const widthOf = (entries: readonly Entry[]): number => Math.max(0, ...entries.map(([term]) => term.length));

const shown = (value: unknown): string => (/^\w/.test(String(value)) ? String(value) : `"${value}"`);

function meaningOf(flag: Flag, isPositional = false): string {
  const usual = flag.defaultDescription ?? (takesValue(flag) ? flag.default : undefined);
  const facts = [
    flag.choices && `choices: ${flag.choices.map(shown).join(', ')}`,
    usual !== undefined && `default: ${flag.defaultDescription ?? shown(usual)}`,
    flag.demandOption && !isPositional && 'required',
  ];
  return [flag.describe, ...facts.map((fact) => fact && `[${fact}]`)].filter(Boolean).join(' ');
}

const flagEntry = (flag: Flag): Entry => [
  `${spellingsOf(flag).join(', ')}${takesValue(flag) ? ' …' : ''}`,
  meaningOf(flag),
];

function flagSections(flags: readonly Flag[]): string[] {
  const groups = [...groupBy(flags, ({ group = OPTIONS }) => group)];
  const rankOf = ([heading, own]: [string, Flag[]]): number =>
    own[0] === QUESTION_FLAGS[0] ? LAST_GROUPS.length : LAST_GROUPS.indexOf(heading);
  return groups.sort((a, b) => rankOf(a) - rankOf(b)).map(([heading, own]) => section(heading, own.map(flagEntry)));
}

function commandSections({ path, commands }: Outline): string[] {
  const entry = ({ name, summary }: Outline): Entry => [name, summary];
  if (path) return [section('Commands:', commands.map(entry))];
  const groups = groupBy(
    commands,
    ({ name }) => Object.entries(COMMAND_GROUPS).find(([, names]) => names.includes(name))?.[0] ?? 'Other commands:',
  );
  const termWidth = widthOf(commands.map(entry));
  return [...groups].map(([heading, own]) => section(heading, own.map(entry), termWidth));
}

/** An example is never wrapped, so that it can be pasted. */
function exampleSection(examples: Outline['examples']): string {
  const lines = examples.flatMap(({ line, purpose }) => [
    chalk.dim(`  # ${purpose}`),
    `  ${line.replace('$0', 'railgauge')}`,
  ]);
  return [chalk.bold('Examples:'), ...lines].join('\n');
}

function pageOf(outline: Outline): string {
  const { path, usage, summary, examples, positionals, flags, epilogs, commands } = outline;
  const words = ['railgauge', usage, commands.length > 0 && '<command>', '[options]'];
  const sections = [
    `${chalk.bold(words.filter(Boolean).join(' '))}\n${folded(path ? `${summary}.` : PITCH, 0)}`,
    exampleSection(path ? examples : EXAMPLES),
    ...commandSections(outline),
    section(
      'Arguments:',
      positionals.map((flag) => [flag.name, meaningOf(flag, true)]),
    ),
    ...flagSections([...flags, ...QUESTION_FLAGS]),
    ...epilogs.map((text) => folded(text, 0)),
    commands.length > 0 && `Each command has help of its own: ${`railgauge ${path}`.trim()} <command> --help`,
  ];
  return sections.filter(Boolean).join('\n\n');
}

/** The help of the command that the words name, or else that of railgauge itself. */
export function helpFor(words: readonly string[], declare: (program: Argv) => void): string {
  const step = (outline: Outline, word: string): Outline =>
    outline.commands.find(({ name }) => name === word) ?? outline;
  return pageOf(words.reduce(step, outlineOf(declare)));
}
