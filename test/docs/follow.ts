import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../promises/command.js';
import { sentLate } from '../support/lateness.js';
import { type Block, blocksOf, commandsOf, linksOf, readPage } from './pages.js';
import type { Reader } from './reader.js';

/** Printed before a script's last command, to tell its output from that of the others. */
const LAST = '--- the last command ---';

/** The lines of `output` that a block's `from` and `to` pick. */
function excerpt(output: string, { from, to }: Block['marks']): string {
  const lines = output.split('\n');
  const find = (pattern: string, after: number): number => {
    const found = lines.findIndex((line, index) => index > after && new RegExp(pattern).test(line));
    if (found < 0) throw new Error(`No line matches ${pattern} in:\n${output}`);
    return found;
  };
  const first = from ? find(from, -1) : 0;
  const text = lines.slice(first, to ? find(to, first) : undefined).join('\n');
  return `${text.replace(/^\n+/, '').replace(/ +$/gm, '').trimEnd()}\n`;
}

/** A flag that no command has stops each one before it acts, and the error lists every flag that is unknown. */
async function parseOnly(reader: Reader, block: Block): Promise<void> {
  for (const command of commandsOf(block).filter((line) => line.startsWith('railgauge '))) {
    const { code, stderr } = await reader.run(`${command} --halt`);
    expect({ code, stderr }, command).toEqual({
      code: 2,
      stderr: expect.stringMatching(/Unknown argument: halt\b(?!,)/),
    });
  }
}

/** Resolves to what the script's last command printed. */
async function runScript(reader: Reader, commands: string[], exit: number): Promise<string> {
  const script = ['set -e', ...commands.slice(0, -1), `echo '${LAST}'`, commands.at(-1)].join('\n');
  const { code, stdout, stderr } = await reader.run(script);
  reader.expectOnTime();
  // Calibrating leaves no summary, and exits with 3 when it could send no rate on time.
  if (code === 3 && script.includes('railgauge calibrate')) sentLate(stdout);
  const [, last] = stdout.split(`${LAST}\n`);
  expect({ code, reachedLast: last !== undefined }, `${script}\n${stdout}${stderr}`).toEqual({
    code: exit,
    reachedLast: true,
  });
  return last ?? '';
}

/** Does all that a page says, in order. Resolves to the real text of each output that it shows. */
export async function follow(reader: Reader, page: string): Promise<Map<Block, string>> {
  const text = readPage(page);
  await reader.movePorts(text);
  for (const link of linksOf(text).filter((target) => target.includes('examples/'))) {
    reader.copy(join(ROOT, dirname(page), link));
  }

  const outputs = new Map<Block, string>();
  let printed: string | undefined;
  for (const block of blocksOf(text)) {
    const { language, marks } = block;
    if (marks.of) printed = await runScript(reader, [marks.of], 0);
    if (marks.says) expect(printed?.replace(/\s+/g, ' ')).toContain(marks.says);
    if (language === 'text' && printed !== undefined) outputs.set(block, excerpt(printed, marks));
    printed = undefined;
    if (marks.file) reader.save(marks.file, block.body);
    if (language !== 'sh') continue;
    const commands = commandsOf(block);
    if (marks.needs) await parseOnly(reader, block);
    else if (commands.every((line) => line.endsWith(' &'))) {
      await Promise.all(commands.map((line) => reader.serve(line.slice(0, -2))));
    } else printed = await runScript(reader, commands, Number(marks.exit ?? 0));
  }
  return outputs;
}
