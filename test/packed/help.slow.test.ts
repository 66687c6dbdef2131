// The help of the packed command, and its completion in each shell that is installed.
import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BIN, commandsIn, node } from '../promises/command.js';
import { Project } from './install.js';

const project = new Project();

beforeAll(async () => {
  await project.install();
  project.write('mine.yaml', '');
});
afterAll(() => project.remove());

test('every page leads with examples of its own command, fits, and describes each flag', async () => {
  const paths = [''];
  for (const path of paths) {
    const { code, stdout } = await project.run(`${path} --help`);
    const [, examples = '', ...sections] = stdout.split('\n\n');
    expect(code).toBe(0);
    expect(examples).toMatch(new RegExp(`^Examples:(\\n  # \\w.+\\n  railgauge ${path}.*)+$`));
    const lines = sections.flatMap((section) => section.split('\n'));
    expect(lines.filter((line) => line.length > 100)).toEqual([]);
    expect(lines.filter((line) => /^ {2}-/.test(line) && !/\S {2,}["A-Z]\S* \S/.test(line))).toEqual([]);
    paths.push(...commandsIn(stdout, path));
  }
  expect(paths).toEqual(expect.arrayContaining(['run', 'completion', 'corpus import']));
}, 180_000);

test("run's flags stand in groups", async () => {
  const sections = (await project.run('run --help')).stdout.split('\n\n');
  const headingOf = (flag: string) => sections.find((one) => one.includes(`\n  ${flag} `))?.split(/[:,]/)[0];
  const headings = ['Instead of a scenario file', 'Load', 'Gate', 'Output'];
  expect(['--url', '--rate', '--max', '--verbose'].map(headingOf)).toEqual(headings);
});

test('completion takes the shell from $SHELL, and refuses one that it does not know', async () => {
  const under = (SHELL: string) => node([`${project.root}/${BIN}`, 'completion'], project.folder, { SHELL });
  expect((await under('/bin/zsh')).stdout).toMatch(/^#compdef railgauge\n/);
  expect(await under('/bin/tcsh')).toMatchObject({ code: 2, stderr: expect.stringContaining('bash, zsh, fish') });
  expect((await project.run('completion tcsh')).code).toBe(2);
});

/** Each prints what the line in $1 becomes, or for fish the word that it offers. */
const DRIVERS = {
  // bash itself falls back to files when the function offers nothing.
  bash: `source ./script.bash; read -ra COMP_WORDS <<< "$1"; COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _railgauge
    complete -p railgauge | grep -q -- '-o default' && echo "\${COMPREPLY[*]:-$(compgen -f -- "\${COMP_WORDS[COMP_CWORD]}")}"`,
  zsh: `zmodload zsh/zpty; zpty shell zsh -f -i
    zpty -w shell 'autoload compinit; compinit -u -D; source ./script.zsh; railgauge() { print -r -- "<\${@[-1]}>" END$?; }; print READY$?'
    zpty -r shell said '*READY0*'; zpty -w shell "$1"$'\\t'; zpty -r shell said '*END0*'
    said=\${said##*<}; print -r -- \${said%%>*}`,
  fish: 'source script.fish; complete -C "$argv[1]" | cut -f1',
};

describe.each(Object.entries(DRIVERS))('%s', (shell, driver) => {
  test.skipIf(spawnSync(shell, ['--version']).error).each([
    ['capa', 'capacity'],
    ['corpus impo', 'import'],
    ['run --verb', '--verbose'],
    ['corpus import --dedu', '--dedupe'],
    ['run mine.yaml --api moder', 'moderations'],
    ['gate --format ju', 'junit'],
    ['corpus fetch xst', 'xstest'],
    ['run min', 'mine.yaml'],
    ['run --corpus min', 'mine.yaml'],
  ])('completes "%s" to %s', async (line, word) => {
    project.write(`script.${shell}`, (await project.run(`completion ${shell}`)).stdout);
    const args = ['-c', driver, ...(shell === 'fish' ? [] : [shell]), `railgauge ${line}`];
    const env = {
      ...process.env,
      HOME: project.folder,
      XDG_CONFIG_HOME: project.folder,
      XDG_DATA_HOME: project.folder,
    };
    const { stdout } = await promisify(execFile)(shell, args, { cwd: project.folder, env, timeout: 30_000 });
    expect(stdout.trim()).toBe(word);
  });
});
