// Installs the dependencies when any is missing, so that `npm start` and `npm test` work alone on a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';

const { name, dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// For `npm install --global GIT-URL`, npm links the package to the temporary clone that it builds in, and then deletes
// the clone (npm/cli#6984). The install would fail at random, or leave a command that does not exist.
// With --install-links it fails now and then too, as two npm processes then write to one folder.
const { _PACOTE_NO_PREPARE_: isFromGit, npm_config_global_prefix: prefix = '' } = process.env;
const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
if (isFromGit && existsSync(installed) && realpathSync(installed) === realpathSync('.')) {
  console.error(
    `npm cannot install ${name} globally from a git URL in this way. Run ` +
      '`npm pack GIT-URL` and install the file that it writes.',
  );
  process.exit(1);
}

if (!Object.keys({ ...dependencies, ...devDependencies }).every((one) => existsSync(`node_modules/${one}`))) {
  console.error('Installing dependencies…');
  // The flags undo what an outer `npm install --global` or `npm pack --dry-run` passes down.
  execSync('npm ci --global=false --dry-run=false --include=dev --ignore-scripts', { stdio: ['ignore', 2, 2] });
}
