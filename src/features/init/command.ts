import { readFileSync, writeFileSync } from 'node:fs';
import { codeOf, fileError, InputError } from '../../base/errors.js';
import { packageFile } from '../../base/package.js';
import { printable } from '../../base/printable.js';
import { shellLine } from '../../base/words.js';
import { defineCommand } from '../../command/define.js';

const TEMPLATE = packageFile('scenarios/first-run.yaml');

export default defineCommand({
  usage: 'init [file]',
  summary: 'Write a commented scenario to start from',
  flags: (program) =>
    program
      .positional('file', { type: 'string', default: 'scenario.yaml', describe: 'The new file' })
      .example('$0 init', 'Write scenario.yaml'),
  async action({ file }) {
    try {
      writeFileSync(file, readFileSync(TEMPLATE), { flag: 'wx' });
    } catch (error) {
      throw codeOf(error) === 'EEXIST'
        ? new InputError(`${file} exists already; name another file.`)
        : fileError(file, error);
    }
    const path = printable(shellLine([file]));
    console.log(`Wrote ${path}. Set its url and api, then:\n  railgauge probe ${path}\n  railgauge run ${path}`);
    return undefined;
  },
});
