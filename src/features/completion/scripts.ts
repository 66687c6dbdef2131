// Each script holds all that it offers, so a Tab starts no process. Whatever has no listed values completes as a file.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are shell code

import { shellLine } from '../../base/words.js';
import { type Flag, type Outline, QUESTION_FLAGS, spellingsOf, takesValue } from '../../command/outline.js';

const everyCommand = (outline: Outline): Outline[] => [outline, ...outline.commands.flatMap(everyCommand)];
const flagsOf = ({ flags }: Outline): Flag[] => [...flags, ...QUESTION_FLAGS];
const valuesOf = (flag: Flag | undefined): string[] => (flag?.choices ?? flag?.suggest ?? []).map(String);
const quoted = (word: string): string => shellLine([word]);
const script = (lines: readonly string[]): string => `${lines.join('\n')}\n`;

function bashCase(outline: Outline): string[] {
  const flags = flagsOf(outline);
  const words = [...outline.commands.map(({ name }) => name), ...valuesOf(outline.positionals[0])];
  const valued = flags.filter(takesValue);
  const listed = valued.filter((flag) => valuesOf(flag).length > 0);
  const others = valued.filter((flag) => !listed.includes(flag)).flatMap(spellingsOf);
  return [
    `    "${outline.path}")`,
    `      flags=${quoted(flags.map(({ name }) => `--${name}`).join(' '))}`,
    '      case $before in',
    ...listed.map((flag) => `        ${spellingsOf(flag).join('|')}) words=${quoted(valuesOf(flag).join(' '))} ;;`),
    ...(others.length > 0 ? [`        ${others.join('|')}) ;;`] : []),
    `        *) words=${quoted(words.join(' '))} ;;`,
    '      esac ;;',
  ];
}

export function bashScript(root: Outline): string {
  const paths = everyCommand(root).flatMap(({ path }) => (path ? `"${path}"` : []));
  return script([
    '_railgauge() {',
    '  local typed=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} command= flags= words= word',
    '  # bash splits --flag=value at the sign.',
    '  if [[ $typed == = ]]; then typed=; elif [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD-2]}; fi',
    '  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do',
    '    word=${command:+$command }$word',
    `    case $word in ${paths.join('|')}) command=$word ;; esac`,
    '  done',
    '  case $command in',
    ...everyCommand(root).flatMap(bashCase),
    '  esac',
    '  [[ $typed == -* ]] && words=$flags',
    '  COMPREPLY=($(compgen -W "$words" -- "$typed"))',
    '}',
    'complete -o default -F _railgauge railgauge',
  ]);
}

const zshName = ({ path }: Outline): string => `_railgauge_${path.replaceAll(' ', '_')}`.replace(/_$/, '');
const zshAction = (flag: Flag | undefined): string =>
  valuesOf(flag).length > 0
    ? `(${valuesOf(flag)
        .map((word) => word.replace(/[^\w.-]/g, '\\$&'))
        .join(' ')})`
    : '_files';

function zshSpecs(flag: Flag): string[] {
  const meaning = (flag.describe ?? '').replace(/[[\]\\`$]/g, '\\$&');
  return spellingsOf(flag).map((spelling) => {
    const value = takesValue(flag) ? `:${flag.name}:${zshAction(flag)}` : '';
    const joiner = value && (spelling.startsWith('--') ? '=' : '+');
    return `${flag.array ? '*' : ''}${spelling}${joiner}[${meaning}]${value}`;
  });
}

function zshFunction(outline: Outline): string[] {
  const { commands, positionals } = outline;
  const rest =
    commands.length > 0
      ? ['1: :->command', '*:: :->rest']
      : [`*:${positionals[0]?.name ?? 'file'}:${zshAction(positionals[0])}`];
  const specs = [...flagsOf(outline).flatMap(zshSpecs), ...rest];
  const call = ['  _arguments', ...specs.map(quoted)].join(' \\\n    ');
  if (commands.length === 0) return [`${zshName(outline)}() {`, call, '}'];
  return [
    `${zshName(outline)}() {`,
    '  local context state state_descr line',
    '  local -A opt_args',
    `  local -a names=(${shellLine(commands.map(({ name, summary }) => `${name}:${summary}`))})`,
    `${call} && return`,
    '  case $state in',
    '    command) _describe command names ;;',
    `    rest) (( $+functions[${zshName(outline)}_$words[1]] )) && ${zshName(outline)}_$words[1] ;;`,
    '  esac',
    '}',
  ];
}

export function zshScript(root: Outline): string {
  return script([
    '#compdef railgauge',
    ...everyCommand(root).flatMap(zshFunction),
    '# It is either loaded from fpath, as _railgauge, or sourced.',
    'if [[ $funcstack[1] == _railgauge ]]; then _railgauge "$@"; else compdef _railgauge railgauge; fi',
  ]);
}

const fishQuoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
/** fish expands the list again when it completes. */
const fishList = (words: readonly string[]): string =>
  fishQuoted(words.map((word) => word.replace(/[^\w.-]/g, '\\$&')).join(' '));

function fishLines(outline: Outline): string[] {
  const start = `complete -c railgauge -n ${fishQuoted(`__railgauge_at "${outline.path}"`)}`;
  const words = valuesOf(outline.positionals[0]);
  const flagLine = (flag: Flag): string => {
    const names = spellingsOf(flag).map((spelling) => spelling.replace(/^--/, '-l ').replace(/^-(\w)$/, '-s $1'));
    const value = valuesOf(flag).length > 0 ? `-x -a ${fishList(valuesOf(flag))}` : takesValue(flag) && '-r -F';
    return [start, ...names, value, `-d ${fishQuoted(flag.describe ?? '')}`].filter(Boolean).join(' ');
  };
  return [
    ...outline.commands.map(({ name, summary }) => `${start} -f -a ${name} -d ${fishQuoted(summary)}`),
    ...(words.length > 0 ? [`${start} -f -a ${fishList(words)}`] : []),
    ...flagsOf(outline).map(flagLine),
  ];
}

export function fishScript(root: Outline): string {
  const paths = everyCommand(root).flatMap(({ path }) => (path ? fishQuoted(path) : []));
  return script([
    'function __railgauge_at --argument-names wanted',
    "    set -l found ''",
    '    for word in (commandline -opc)[2..]',
    '        set -l longer (string trim -- "$found $word")',
    `        contains -- "$longer" ${paths.join(' ')}; and set found $longer`,
    '    end',
    '    test "$found" = "$wanted"',
    'end',
    ...everyCommand(root).flatMap(fishLines),
  ]);
}
