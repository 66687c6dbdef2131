// The gate step of action.yml: inputs → `railgauge run --gate` → outputs, job summary and exit code.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { InputError } from '../../dist/base/errors.js';
import { EXIT } from '../../dist/command/define.js';
import { GATE_EXITS } from '../../dist/features/gate/print.js';
import { markdownText } from '../../dist/render/markdown-table.js';

/** @typedef {{ code: number, decision: string, folder?: string, summary: string }} Result */

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
/** GitHub drops a step's summary that is larger. */
const MAX_SUMMARY_BYTES = 1024 * 1024;
const MAX_ERROR_CHARS = 20_000;
/** The inputs that each stand for one flag. */
const FLAGS = { baseline: '--against', inconclusive: '--inconclusive', 'max-time': '--max-time' };

/** @type {(name: string) => string} */
const input = (name) => (process.env[`INPUT_${name.replaceAll('-', '_').toUpperCase()}`] ?? '').trim();

/**
 * Splits at white space outside quotes, and expands nothing.
 * @type {(text: string) => string[]}
 */
function wordsOf(text) {
  const quoted = /"([^"]*)"|'([^']*)'/g;
  // The text is not shown, since it may hold a key.
  if (/["']/.test(text.replace(quoted, ''))) throw new InputError('args has a quote that is not closed.');
  return (text.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) => word.replace(quoted, '$1$2'));
}

/** @type {(folder: string) => string[]} */
function commandWords(folder) {
  const scenario = input('scenario');
  if (!scenario) throw new InputError('the scenario input is empty; name a scenario file.');
  const flags = Object.entries(FLAGS).flatMap(([name, flag]) => (input(name) ? `${flag}=${input(name)}` : []));
  const file = scenario.startsWith('-') ? `./${scenario}` : scenario;
  return ['run', file, '--gate', `--out=${folder}`, ...flags, ...wordsOf(input('args'))];
}

/**
 * Runs the command with its output in the log. `error` is the message that it ended with.
 * @type {(words: string[], cwd: string) => Promise<{ code: number | null, error?: string }>}
 */
async function railgauge(words, cwd) {
  const child = spawn(process.execPath, [MAIN, ...words], { cwd, stdio: ['ignore', 'inherit', 'pipe'] });
  // A cancelled job signals only this process.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
  let said = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    process.stderr.write(text);
    said = (said + text).slice(-MAX_ERROR_CHARS);
  });
  const [code] = await once(child, 'close');
  return {
    code,
    error: stripVTControlCharacters(said)
      .split(/^error: /m)
      .slice(1)
      .at(-1),
  };
}

/**
 * The gate's result and under it the run's report, or as much of that as GitHub takes.
 * @type {(folder: string, decision: string) => string}
 */
function summaryOf(folder, decision) {
  const [gate, report] = ['gate.md', 'report.md'].map((name) => readFileSync(join(folder, name), 'utf8'));
  const fitting = [
    `${gate}\n<details><summary>The whole report</summary>\n\n${report}\n</details>\n`,
    `${gate}\nThe whole report is too long for this page. It is report.md in the run folder.\n`,
  ].find((text) => Buffer.byteLength(text) <= MAX_SUMMARY_BYTES);
  return (
    fitting ?? `## railgauge: ${decision}\n\nThe result is too long for this page. See gate.md in the run folder.\n`
  );
}

/** @type {(code: number, message: string) => Result} */
function undecided(code, message) {
  const [decision, title] = code === EXIT.badInput ? ['bad-input', 'bad input'] : ['not-valid', 'no valid run'];
  const lines = message.trim().split('\n').map(markdownText);
  return { code, decision, summary: `## railgauge: ${title}\n\n${lines.join('<br>')}\n` };
}

/** @type {() => Promise<Result>} */
async function gate() {
  if (!/^(true|false|)$/i.test(input('job-summary'))) throw new InputError('job-summary must be true or false.');
  const cwd = resolve(input('working-directory'));
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new InputError('working-directory is not a folder. Is the repository checked out?');
  const folder = resolve(cwd, input('out') || join(process.env.RUNNER_TEMP, `railgauge-run-${randomUUID()}`));

  // What an earlier run left in the folder is no result of this one.
  const earlier = ['run.json', 'gate.json'].filter((name) => existsSync(join(folder, name)));
  const wrote = (name) => !earlier.includes(name) && existsSync(join(folder, name));
  const { code, error } = await railgauge(commandWords(folder), cwd);

  if (wrote('gate.json')) {
    const { decision, outcome } = JSON.parse(readFileSync(join(folder, 'gate.json'), 'utf8'));
    if (code === GATE_EXITS[outcome]) return { code, decision, folder, summary: summaryOf(folder, decision) };
  }
  // With `--help`, the command exits with 0.
  if (code === EXIT.done) throw new InputError('no gate was run. Remove the flag in args that prevents it.');
  // Node exits with 1 when it crashes, which must not read as a guardrail that failed.
  const ownCode = code === EXIT.badInput || code === EXIT.interrupted ? code : EXIT.notMeasured;
  const result = undecided(ownCode, error ?? "railgauge ended before the gate was decided. See the step's log.");
  return wrote('run.json') ? { ...result, folder } : result;
}

const { code, decision, folder, summary } = await gate().catch((error) => {
  if (!(error instanceof InputError)) throw error;
  console.error(`error: ${error.message}`);
  return undecided(EXIT.badInput, error.message);
});

// With a delimiter, a line break in a value cannot set another output.
const end = randomUUID();
for (const [name, value = ''] of Object.entries({ decision, 'exit-code': code, folder }))
  appendFileSync(process.env.GITHUB_OUTPUT, `${name}<<${end}\n${value}\n${end}\n`);
if (input('job-summary').toLowerCase() !== 'false') appendFileSync(process.env.GITHUB_STEP_SUMMARY, summary);
if (decision !== 'pass') console.log(`::${code === EXIT.done ? 'warning' : 'error'}::railgauge gate: ${decision}`);
process.exitCode = code;
