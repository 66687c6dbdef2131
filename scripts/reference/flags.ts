import { readFileSync } from 'node:fs';
import { EXIT } from '../../src/command/define.js';
import { type DeclaredCommand, declaredCommands, type Flag } from './commands.js';
import { anchorOf, code, listed, paragraphs, sentence, table } from './markdown.js';
import type { Page } from './page.js';

const EXIT_MEANINGS: Record<keyof typeof EXIT, string> = {
  done: 'Done, or the gate passed.',
  gateFailed: 'The gate failed, or no candidate of `choose` can meet the budget.',
  badInput: 'Bad input or usage.',
  notMeasured: 'No valid measurement: the target is unreachable, a cell is not valid, or the run is incomplete.',
  inconclusive: 'The gate is inconclusive, or `choose` needs more evidence.',
  interrupted: 'Interrupted.',
};

/** A group of the help gets a table of its own when commands share this many of its flags. */
const FEWEST_SHARED = 4;

/** Help texts are plain, and Markdown would take `<run>` for a tag and `*` for emphasis. */
const plain = (text: string): string => text.replace(/`[^`]*`|[<*]/g, (part) => (part.length > 1 ? part : `\\${part}`));

function rowOf(flag: Flag): string[] {
  const { name, alias = [], type, choices, demandOption, describe = '' } = flag;
  const value = name.startsWith('--') && type !== 'boolean' ? ' …' : '';
  const preset = flag.defaultDescription ?? flag.default?.toString();
  const facts = [
    choices && `One of ${listed(choices.map(String).map(code), 'or')}`,
    demandOption && name.startsWith('--') && 'Required',
    preset !== undefined && preset !== 'false' && `Default: ${preset.includes(' ') ? preset : code(preset)}`,
  ];
  const names = [name + value, ...[alias].flat().map((other) => `${other.length > 1 ? '--' : '-'}${other}`)];
  return [
    names.map(code).join(', '),
    [plain(describe), ...facts].flatMap((fact) => (fact ? sentence(fact) : [])).join(' '),
  ];
}

const isFlag = ({ name }: Flag): number => Number(name.startsWith('--'));
const flagTable = (flags: readonly Flag[]): string =>
  table(['Flag', 'Meaning'], flags.toSorted((a, b) => isFlag(a) - isFlag(b)).map(rowOf));
const alike = (one: Flag, other: Flag): boolean => rowOf(one).join() === rowOf(other).join();
const has = (flags: readonly Flag[], flag: Flag): boolean => flags.some((own) => alike(own, flag));

/** By heading, the flags of each group that two commands or more declare alike. */
function sharedGroups(commands: readonly DeclaredCommand[]): Map<string, Flag[]> {
  const groups = new Map<string, Flag[]>();
  for (const flag of commands.flatMap(({ flags }) => flags)) {
    if (!flag.group || has([...groups.values()].flat(), flag)) continue;
    if (commands.filter(({ flags }) => has(flags, flag)).length < 2) continue;
    const heading = `Flags: ${flag.group.replace(/:$/, '')}`;
    const known = groups.get(heading) ?? [];
    if (!known.some(({ name }) => name === flag.name)) groups.set(heading, [...known, flag]);
  }
  return new Map([...groups].filter(([, flags]) => flags.length >= FEWEST_SHARED));
}

function commandSection(command: DeclaredCommand, groups: Map<string, Flag[]>, note: string | undefined): string {
  const taken = [...groups].filter(
    ([, flags]) => flags.filter((flag) => has(command.flags, flag)).length > flags.length / 2,
  );
  const links = taken.map(([heading, flags]) => {
    const others = flags.filter((flag) => !has(command.flags, flag)).map(({ name }) => code(name));
    return `- [${heading.replace('Flags: ', '')}](#${anchorOf(heading)})${others.length > 0 ? `, but for ${listed(others)}` : ''}`;
  });
  const examples = command.examples.map((example) => example.replaceAll('$0', 'railgauge'));
  return paragraphs(
    `## ${command.name}`,
    `${code(`railgauge ${command.usage}`)}: ${sentence(plain(command.summary))}`,
    `\`\`\`text\n${examples.join('\n')}\n\`\`\``,
    flagTable(command.flags.filter((flag) => !taken.some(([, flags]) => has(flags, flag)))),
    links.length > 0 && `It also takes these shared flags:\n\n${links.join('\n')}`,
    ...command.epilogs.map(plain),
    note,
  );
}

/** What does not fit in the help, under a heading for each command. */
function commandNotes(): Map<string, string> {
  const [, ...sections] = readFileSync('scripts/reference/pages/command-notes.md', 'utf8').split(/^## /m);
  return new Map(sections.map((section) => section.trim().split(/\n\n(.*)/s, 2) as [string, string]));
}

export const flagsPage: Page = async ({ features, lacks }) => {
  const commands = await declaredCommands(features);
  for (const { name, flags } of commands) {
    for (const flag of flags) if (!flag.describe) lacks(`the flag ${flag.name} of ${name}`);
  }
  const notes = commandNotes();
  const stray = [...notes.keys()].find((name) => !commands.some((command) => command.name === name));
  if (stray) throw new Error(`command-notes.md: there is no command "${stray}"`);
  const groups = sharedGroups(commands);
  return {
    index: table(
      ['Command', 'Does'],
      commands.map(({ name, summary }) => [`[${code(name)}](#${anchorOf(name)})`, plain(summary)]),
    ),
    'exit codes': table(
      ['Code', 'Meaning'],
      Object.entries(EXIT).map(([name, exit]) => [String(exit), EXIT_MEANINGS[name as keyof typeof EXIT]]),
    ),
    commands: paragraphs(...commands.map((command) => commandSection(command, groups, notes.get(command.name)))),
    shared: paragraphs(...[...groups].flatMap(([heading, flags]) => [`### ${heading}`, flagTable(flags)])),
  };
};
