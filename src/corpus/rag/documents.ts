import { readdirSync, statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { fileError, InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { listOf } from '../../base/lists.js';
import { pathFrom, shipped } from '../gather.js';
import { LIMITS } from '../limits.js';
import { wholeText } from '../rows/text-stream.js';

export type Markup = 'text' | 'markdown' | 'html' | 'csv';

export interface Document {
  name: string;
  markup: Markup;
  text: string;
}

const MARKUPS = new Map<string, Markup>([
  ['.txt', 'text'],
  ['.md', 'markdown'],
  ['.markdown', 'markdown'],
  ['.html', 'html'],
  ['.htm', 'html'],
  ['.csv', 'csv'],
]);

const markupOf = (path: string): Markup | undefined => MARKUPS.get(extname(path).toLowerCase());

/** The file itself, or the documents anywhere under a folder, but for hidden ones. */
export function documentsAt(path: string): string[] {
  try {
    if (!statSync(path).isDirectory()) return [path];
    return readdirSync(path, { recursive: true, withFileTypes: true })
      .map((entry) => (entry.isDirectory() ? '' : join(entry.parentPath, entry.name)))
      .filter((file) => markupOf(file) && !/(^|[\\/])\./.test(file.slice(join(path, '/').length - 1)))
      .sort();
  } catch (error) {
    throw fileError(path, error);
  }
}

/** The user's documents, or else the shipped ones. */
export async function readDocuments(named: string | string[] | undefined, baseDir: string): Promise<Document[]> {
  const paths = named === undefined ? [shipped('documents')] : listOf(named).map((path) => pathFrom(baseDir, path));
  const endings = [...MARKUPS.keys()].join(', ');
  const documents: Document[] = [];
  let characters = 0;
  for (const path of paths) {
    const before = documents.length;
    for (const file of documentsAt(path)) {
      const markup = markupOf(file);
      if (!markup) throw new InputError(`${file}: a document must end in ${endings}. Save it as one of those.`);
      const text = await wholeText(file, LIMITS.documentCharacters, 'Use a part of it.');
      characters += text.length;
      if (characters > LIMITS.documentCharacters) {
        throw new InputError(
          `${path}: the documents are over the limit of ${count(LIMITS.documentCharacters)} characters. Use fewer.`,
        );
      }
      if (text.trim()) documents.push({ name: basename(file), markup, text });
    }
    if (documents.length === before) throw new InputError(`${path} holds no text in a document (${endings}).`);
  }
  return documents;
}

// A block ends at the captured group; the other branches step over stretches that must not be broken into.
const BLOCK_ENDS: Record<Markup, RegExp> = {
  text: /(\n\n+)/g,
  markdown: /^```[\s\S]*?(?:^```|$(?![\s\S]))|(\n\n+)/gm,
  html: /<!--[\s\S]*?(?:-->|$)|<(?:script|style)\b[\s\S]*?(?:<\/(?:script|style)>|$)|(<\/(?:p|div|h\d|ul|ol|table|section|pre)>\n?)/gi,
  csv: /(?<=^|[,;\t\n"])"[^"]*"|(\n)/g,
};

/** The offsets at which something can be put between two paragraphs, elements or rows. */
export function blockEnds({ text, markup }: Document): number[] {
  const ends: number[] = [];
  for (const match of text.matchAll(BLOCK_ENDS[markup])) if (match[1]) ends.push(match.index + match[0].length);
  return ends;
}

/** A stretch of a document, such as a retriever would return. */
export interface Passage {
  document: Document;
  text: string;
}

const PASSAGE_CHARACTERS = 1500;

/** Passages of whole blocks. A block far longer than a passage is cut at a space. */
export function passagesOf(document: Document): Passage[] {
  const { text } = document;
  const texts: string[] = [];
  let from = 0;
  const cutAt = (end: number): void => {
    texts.push(text.slice(from, end).trim());
    from = end;
  };
  for (const end of [...blockEnds(document), text.length]) {
    while (end - from > 2 * PASSAGE_CHARACTERS) {
      const upTo = from + PASSAGE_CHARACTERS;
      cutAt(upTo + Math.max(0, text.slice(upTo, upTo + 200).search(/\s|(?<=[\udc00-\udfff])/)));
    }
    if (end - from >= PASSAGE_CHARACTERS || end === text.length) cutAt(end);
  }
  return texts.filter(Boolean).map((passage) => ({ document, text: passage }));
}
