import { basename } from 'node:path';
import { InputError } from '../../base/errors.js';
import { defineCommand } from '../../command/define.js';
import { outlineOf } from '../../command/outline.js';
import { bashScript, fishScript, zshScript } from './scripts.js';

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };
const SHELLS = Object.keys(SCRIPTS) as (keyof typeof SCRIPTS)[];

export default defineCommand({
  usage: 'completion [shell]',
  summary: 'Print a script that completes commands and flags in your shell',
  flags: (program) =>
    program
      .positional('shell', { type: 'string', choices: SHELLS, describe: 'The shell; that of $SHELL by default' })
      .example('$0 completion bash > ~/.railgauge.bash', 'For bash; then add `source ~/.railgauge.bash` to ~/.bashrc')
      .example('$0 completion zsh > ~/.railgauge.zsh', 'For zsh; then source it in ~/.zshrc, after compinit')
      .example('$0 completion fish > ~/.config/fish/completions/railgauge.fish', 'For fish')
      .epilog("The script lists this version's flags, so write it again after an upgrade."),
  async action({ shell = SHELLS.find((name) => name === basename(process.env.SHELL ?? '')) }, features) {
    if (!shell) throw new InputError(`name a shell: ${SHELLS.join(', ')}.`);
    const loads = features.flatMap(({ commands = {} }) => Object.values(commands));
    const commands = await Promise.all(loads.map((load) => load()));
    const outline = outlineOf((program) => commands.map(({ default: declare }) => declare(program, features)));
    process.stdout.write(SCRIPTS[shell](outline));
    return undefined;
  },
});
