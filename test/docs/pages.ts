// Reads the fenced blocks of a page. Words after a fence's language, which no reader sees, say what the block is for:
//
//   ```sh                        a script whose commands must exit with 0; or servers, if each line ends in &
//   ```sh exit=1                 a script that must end with 1
//   ```sh needs="a GPU"          not run; its railgauge commands are only parsed
//   ```yaml file=guards.yaml     a file that the reader saves
//   ```text                      what the last command printed on stdout
//   ```text from=Choose to=Take  the part of that from one pattern's line to just before another's
//   ```text says="is faster"     an output that must hold these words, since the page relies on them
//   ```text of="railgauge …"     the output of a command that the page does not show. $CLONE is this repository
//
// A file of docs/examples is copied into the reader's folder if the page links to it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../promises/command.js';

export interface Block {
  language: string;
  marks: Partial<Record<'exit' | 'needs' | 'file' | 'from' | 'to' | 'says' | 'of', string>>;
  body: string;
  /** Where the body starts in the page, in characters. */
  offset: number;
}

export const filesIn = (folder: string, ending: RegExp): string[] =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => ending.test(name))
    .map((name) => join(folder, name))
    .sort();

export const readPage = (page: string): string => readFileSync(join(ROOT, page), 'utf8');

export const PAGES: string[] = ['README.md', ...filesIn('docs', /\.md$/)];

const GENERATED = /^docs\/reference\/(flags|scenario|adapters|outputs|warnings)\.md$/;

export const WRITTEN_PAGES: string[] = PAGES.filter((page) => !GENERATED.test(page));

export function blocksOf(text: string): Block[] {
  return [...text.matchAll(/^```(\w*)(.*)\n([\s\S]*?)^```$/gm)].map((fence) => {
    const [whole, language = '', words = '', body = ''] = fence;
    const marks = [...words.matchAll(/(\w+)=(?:"([^"]*)"|(\S+))/g)].map(([, key, quoted, bare]) => [
      key,
      quoted ?? bare,
    ]);
    return { language, marks: Object.fromEntries(marks), body, offset: fence.index + whole.indexOf('\n') + 1 };
  });
}

/** The commands of a shell block, each on one line. */
export const commandsOf = ({ body }: Block): string[] =>
  body
    .replace(/\\\n\s*/g, '')
    .trim()
    .split('\n');

/** The targets of a page's relative links, as written. */
export const linksOf = (text: string): string[] =>
  [
    ...text
      .replace(/^```[\s\S]*?^```$/gm, '')
      .replace(/`[^`\n]*`/g, 'code')
      .matchAll(/\]\((?!https?:)([^)\s]+)\)/g),
  ].map(([, target = '']) => target);

/** The page with new bodies in some of its blocks. */
export function withBodies(text: string, bodies: ReadonlyMap<Block, string>): string {
  return [...bodies]
    .sort(([a], [b]) => b.offset - a.offset)
    .reduce((page, [{ offset, body }, next]) => page.slice(0, offset) + next + page.slice(offset + body.length), text);
}
