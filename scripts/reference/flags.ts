import { readFileSync } from 'node:fs';
import { EXIT } from '../../src/command/define.js';
import { type Flag, type Outline, outlineOf, spellingsOf, takesValue } from '../../src/command/outline.js';
import type { Features } from '../../src/product/feature.js';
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

function meaningOf(flag: Flag): string {
  const usual = flag.defaultDescription ?? (takesValue(flag) ? flag.default?.toString() : undefined);
  const parts = [
    plain(flag.describe ?? ''),
    flag.choices && `One of ${listed(flag.choices.map(String).map(code), 'or')}`,
    usual && `Default: ${usual.includes(' ') ? usual : code(usual)}`,
  ];
  return parts.flatMap((part) => (part ? sentence(part) : [])).join(' ');
}

const rowOf = (flag: Flag): string[] => [
  code(spellingsOf(flag).join(', ') + (takesValue(flag) ? ' …' : '')),
  meaningOf(flag) + (flag.demandOption ? ' Required.' : ''),
];

const flagTable = (flags: readonly Flag[], positionals: readonly Flag[] = []): string =>
  table(
    ['Flag', 'Meaning'],
    [...positionals.map((word) => [code(`<${word.name}>`), meaningOf(word)]), ...flags.map(rowOf)],
  );

const has = (flags: readonly Flag[], flag: Flag): boolean =>
  flags.some((own) => rowOf(own).join() === rowOf(flag).join());

/** A command and a group of flags may have the same name. */
const headingOf = (group: string): string => `Flags: ${group}`;

/** The flags of each group of the help that two commands or more declare alike. */
function sharedGroups(commands: readonly Outline[]): Map<string, Flag[]> {
  const groups = new Map<string, Flag[]>();
  for (const flag of commands.flatMap(({ flags }) => flags)) {
    if (!flag.group || has([...groups.values()].flat(), flag)) continue;
    if (commands.filter(({ flags }) => has(flags, flag)).length < 2) continue;
    const group = flag.group.replace(/:$/, '');
    const known = groups.get(group) ?? [];
    if (!known.some(({ name }) => name === flag.name)) groups.set(group, [...known, flag]);
  }
  return new Map([...groups].filter(([, flags]) => flags.length >= FEWEST_SHARED));
}

/** A line that says which of a group's flags a command takes, by the shorter of the two lists. */
function sharedLine(group: string, all: readonly Flag[], own: readonly Flag[]): string {
  const names = (isTaken: boolean): string[] =>
    all.filter((flag) => has(own, flag) === isTaken).map(({ name }) => code(`--${name}`));
  const [taken, others] = [names(true), names(false)];
  const allBut = others.length > 0 ? `all but ${listed(others)}` : 'all';
  const isShort = taken.length <= Math.max(others.length, FEWEST_SHARED);
  return `- [${group}](#${anchorOf(headingOf(group))}): ${isShort ? listed(taken) : allBut}`;
}

function commandSection(command: Outline, groups: Map<string, Flag[]>, note: string | undefined): string {
  const taken = [...groups].filter(([, flags]) => flags.filter((flag) => has(command.flags, flag)).length > 1);
  const own = command.flags.filter((flag) => !taken.some(([, flags]) => has(flags, flag)));
  const examples = command.examples.map(({ line, purpose }) => `# ${purpose}\n${line.replaceAll('$0', 'railgauge')}`);
  return paragraphs(
    `## ${command.path}`,
    `${code(`railgauge ${command.usage}`)}: ${sentence(plain(command.summary))}`,
    `\`\`\`text\n${examples.join('\n')}\n\`\`\``,
    flagTable(own, command.positionals),
    taken.length > 0 && 'It also takes these shared flags:',
    taken.map(([group, flags]) => sharedLine(group, flags, command.flags)).join('\n'),
    ...command.epilogs.map(plain),
    note,
  );
}

/** Every command that the help shows, with subcommands in place of their parent. */
async function commandsOf(features: Features): Promise<Outline[]> {
  const loaded = await Promise.all(
    features.flatMap(({ commands = {} }) => Object.values(commands).map((load) => load())),
  );
  const leavesOf = (outline: Outline): Outline[] =>
    outline.commands.length > 0 ? outline.commands.flatMap(leavesOf) : [outline];
  return leavesOf(outlineOf((program) => loaded.map(({ default: declare }) => declare(program, features))));
}

/** What does not fit in the help, under a heading for each command. */
function commandNotes(): Map<string, string> {
  const [, ...sections] = readFileSync('scripts/reference/pages/command-notes.md', 'utf8').split(/^## /m);
  return new Map(sections.map((section) => section.trim().split(/\n\n(.*)/s, 2) as [string, string]));
}

export const flagsPage: Page = async ({ features, lacks }) => {
  const commands = await commandsOf(features);
  for (const { path, positionals, flags } of commands) {
    for (const flag of [...positionals, ...flags]) if (!flag.describe) lacks(`the flag ${flag.name} of ${path}`);
  }
  const notes = commandNotes();
  const stray = [...notes.keys()].find((name) => !commands.some((command) => command.path === name));
  if (stray) throw new Error(`command-notes.md: there is no command "${stray}"`);
  const groups = sharedGroups(commands);
  return {
    index: table(
      ['Command', 'Does'],
      commands.map(({ path, summary }) => [`[${code(path)}](#${anchorOf(path)})`, plain(summary)]),
    ),
    'exit codes': table(
      ['Code', 'Meaning'],
      Object.entries(EXIT).map(([name, exit]) => [String(exit), EXIT_MEANINGS[name as keyof typeof EXIT]]),
    ),
    commands: paragraphs(...commands.map((command) => commandSection(command, groups, notes.get(command.path)))),
    shared: paragraphs(...[...groups].flatMap(([group, flags]) => [`### ${headingOf(group)}`, flagTable(flags)])),
  };
};
