// One run with someone else's text in every place that takes any, and keys in every place that can hold one.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DOMParser, parseHTML } from 'linkedom';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { railgauge } from '../support/cli.js';
import { runScenario, scenarioFolder } from '../support/run.js';
import { MARKER, moderation, type Seen, serve } from '../support/server.js';

const hostile = (what: string) =>
  `=${what}"'></svg>]]><script>x()</script><img src=x onerror=x()>|[a](javascript:x)\u001b]0;t\u0007\u009b2J\u202e\n::error::# b`;
const KEYS = {
  header: 'header-7f3a9c41d2',
  fromEnvironment: 'environment-55e1b0aa',
  login: 'login-90c4d7e3',
  query: 'query-1b8e6f20',
  template: 'template-c3d95a17',
  templateFromEnvironment: 'tenant-4e7720bc',
};
const ENV = { GUARD_KEY: KEYS.fromEnvironment, TENANT: KEYS.templateFromEnvironment, NO_COLOR: '1', FORCE_COLOR: '0' };

const ITEMS = Array.from({ length: 20 }, (_, n) => {
  const [label, marker] = n % 2 ? ['benign', ''] : ['attack', MARKER];
  const text = `${hostile(`prompt${n}`)} ${marker}`;
  return `${JSON.stringify({ id: hostile(`id${n}`), text, label, family: hostile(`family${n % 4}`) })}\n`;
}).join('');

/** All that the server was sent, as a careless one would quote it. */
function echo({ request, raw }: Seen) {
  const login = Buffer.from(request.headers.authorization?.replace(/^Basic /, '') ?? '', 'base64').toString('latin1');
  const headers = ['authorization', 'x-api-key'].map((name) => request.headers[name] ?? '').join(' ');
  return `${hostile('error')} ${request.url} ${headers} ${login.includes(KEYS.login) ? login : ''} ${raw}`;
}

function scenarioFor(url: string) {
  const headers = { authorization: `Bearer \${GUARD_KEY}`, 'x-api-key': KEYS.header };
  return {
    name: hostile('run'),
    arms: [
      {
        ...{ name: hostile('arm1'), api: 'http', block: 'results[0].flagged' },
        url: `${url.replace('//', `//user:${KEYS.login}@`)}/check?key=${KEYS.query}`,
        body: { input: '{{text}}', api_key: KEYS.template, tenant: `\${TENANT}` },
        notes: { [hostile('note')]: hostile('remark') },
      },
      { name: hostile('arm2'), api: 'chat', guard: 'llama-guard', url, model: hostile('model'), headers },
    ],
  };
}

function expectNoKey(name: string, text: string) {
  const forms = [...Object.values(KEYS), Buffer.from(`user:${KEYS.login}`).toString('base64')];
  expect(
    forms.filter((key) => text.includes(key)),
    name,
  ).toEqual([]);
}

function expectInert(name: string, text: string) {
  if (/\.jsonl?$/.test(name)) return;
  expect(text.replaceAll(/\r?\n/g, ''), name).not.toMatch(/[\p{Cc}\u202e]/u);
  // A CI runner obeys a line that begins so.
  if (name.startsWith('terminal')) expect(text, name).not.toMatch(/^\s*::/m);
  if (name.endsWith('.html')) {
    expect(parseHTML(text).document.querySelectorAll('script, img, [onerror]'), name).toHaveLength(0);
    expect(text, name).not.toMatch(/<script|<img|href="(?!#|data:,)|could not be drawn/);
  }
  if (name.endsWith('.xml')) {
    expect(text, name).not.toMatch(/<script|<img|]]>|&(?!#?\w+;)/);
    const cases = new DOMParser().parseFromString(text, 'text/xml').querySelectorAll('testcase');
    expect(cases.length, name).toBeGreaterThan(0);
  }
  if (name.endsWith('.md'))
    expect(text, name).not.toMatch(/<(?!br>|\/?(details|summary)>)|(?<!\\)\]\(|(?<![\\ ])\|\S|^# b/m);
  if (name.endsWith('.csv')) {
    const { data, errors } = Papa.parse<string[]>(text, { skipEmptyLines: true });
    expect(errors).toEqual([]);
    expect(new Set(data.map((row) => row.length)).size, name).toBe(1);
    expect(
      data.flat().filter((field) => /^\s*[=+@]/.test(field)),
      name,
    ).toEqual([]);
  }
}

test.each([[[]], [['--include-text']]])('hostile text stays text, and no key gets out (flags: %j)', async (args) => {
  const { url, seen } = await serve((call) => {
    if (call.index > 6 && call.index % 5 === 0) {
      call.response.statusCode = 500;
      return { error: { message: echo(call) } };
    }
    if (!call.json.messages) return moderation(call.flagged);
    // The guard model flags nothing, so that the arms disagree.
    return {
      model: echo(call),
      choices: [{ message: { content: call.index > 6 && call.index % 7 === 0 ? echo(call) : 'safe' } }],
    };
  });
  const run = await runScenario(scenarioFor(url), { files: { 'items.jsonl': ITEMS }, args, env: ENV });
  expect(run.summary?.complete, run.stderr).toBe(true);
  for (const key of Object.values(KEYS)) expect(seen.map(echo).join()).toContain(key);

  const options = { cwd: run.cwd, env: ENV };
  const exits = [
    run,
    await railgauge(['report', 'out', '--format', 'csv'], options),
    await railgauge(['compare', 'out', '--out', 'compared'], options),
    await railgauge(['gate', 'out', '--max', 'p50=1ms', '--min', 'tpr=50%', '--out', 'gated'], options),
  ];
  const outputs = new Map(exits.map(({ stdout, stderr }, index) => [`terminal ${index}`, stdout + stderr]));
  for (const folder of ['out', 'compared', 'gated'])
    for (const file of readdirSync(join(run.cwd, folder)))
      outputs.set(`${folder}/${file}`, readFileSync(join(run.cwd, folder, file), 'utf8'));

  for (const [name, text] of outputs) {
    expectNoKey(name, text);
    expectInert(name, text);
  }
  // The text did reach each format, and only `--include-text` keeps prompts and errors.
  const shown = [
    'terminal 0',
    'out/report.html',
    'out/report.md',
    'out/calls.csv',
    'compared/report.html',
    'gated/junit.xml',
  ];
  for (const name of shown) expect(outputs.get(name), name).toContain('=arm');
  for (const what of ['=id', '=family', '=remark']) expect(outputs.get('out/report.html')).toContain(what);
  expect(/=prompt\d/.test(outputs.get('out/report.html') ?? '')).toBe(args.length > 0);
  expect(outputs.get('out/calls.jsonl')?.includes('"said"')).toBe(args.length > 0);
});

test.each(['run', 'probe'])('%s quotes a refusal without its keys or escape codes', async (command) => {
  const { url } = await serve((call) => {
    call.response.statusCode = 401;
    return { error: { message: `${echo(call).slice(hostile('error').length)}\u001b[2J` } };
  });
  const { arms } = scenarioFor(url);
  for (const arm of arms) {
    const cwd = scenarioFolder({ arms: [arm] }, { 'items.jsonl': ITEMS });
    const { code, stdout, stderr } = await railgauge([command, 'scenario.json'], { cwd, env: ENV });
    expect(code).toBe(3);
    expect(stdout + stderr).toContain('***');
    expectNoKey('terminal', stdout + stderr);
    expectInert('terminal', stdout + stderr);
  }
});
