// Installs the dependencies when any is missing, so that `npm start` and `npm test` work alone on a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const { dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
if (!Object.keys({ ...dependencies, ...devDependencies }).every((name) => existsSync(`node_modules/${name}`))) {
  console.error('Installing dependencies…');
  // The flags undo what an outer `npm install --global` or `npm pack --dry-run` passes down.
  execSync('npm ci --global=false --dry-run=false --include=dev --ignore-scripts', { stdio: ['ignore', 2, 2] });
}
