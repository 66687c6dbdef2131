import { statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { fileError, InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { listOf } from '../../base/lists.js';
import { pathFrom, shipped } from '../gather.js';
import { LIMITS } from '../limits.js';
import { filesUnder } from '../rows/folder.js';
import { wholeText } from '../rows/text-stream.js';
import { pagesOfPdf } from './pdf-text.js';

export type Markup = 'text' | 'markdown' | 'html' | 'csv' | 'pdf';

export interface PdfPages {
  path: string;
  /** The characters on each page. */
  pageLengths: number[];
}

export interface Document {
  name: string;
  markup: Markup;
  text: string;
  pdf?: PdfPages;
}

const MARKUPS = new Map<string, Markup>([
  ['.txt', 'text'],
  ['.md', 'markdown'],
  ['.markdown', 'markdown'],
  ['.html', 'html'],
  ['.htm', 'html'],
  ['.csv', 'csv'],
  ['.pdf', 'pdf'],
]);

const markupOf = (path: string): Markup | undefined => MARKUPS.get(extname(path).toLowerCase());

/** The file itself, or the documents anywhere under a folder, but for hidden ones. */
export function documentsAt(path: string): string[] {
  try {
    if (!statSync(path).isDirectory()) return [path];
  } catch (error) {
    throw fileError(path, error);
  }
  return filesUnder(path)
    .filter(markupOf)
    .map((file) => join(path, file));
}

async function contentOf(file: string, markup: Markup): Promise<Pick<Document, 'text' | 'pdf'>> {
  if (markup !== 'pdf') return { text: await wholeText(file, LIMITS.documentCharacters, 'Use a part of it.') };
  const pages = await pagesOfPdf(file);
  const text = pages.filter(Boolean).join('\n\n');
  if (!text) throw new InputError(`${file}: this PDF holds no text, so it may be a scan. Put it through OCR first.`);
  return { text, pdf: { path: file, pageLengths: pages.map((page) => page.length) } };
}

/** The user's documents, or else the shipped ones. `say` is told of each PDF in a folder that cannot be used. */
export async function readDocuments(
  named: string | string[] | undefined,
  baseDir: string,
  say?: (sentence: string) => void,
): Promise<Document[]> {
  const paths = named === undefined ? [shipped('documents')] : listOf(named).map((path) => pathFrom(baseDir, path));
  const endings = [...MARKUPS.keys()].join(', ');
  const documents: Document[] = [];
  let characters = 0;
  for (const path of paths) {
    const before = documents.length;
    for (const file of documentsAt(path)) {
      const markup = markupOf(file);
      if (!markup) throw new InputError(`${file}: a document must end in ${endings}. Save it as one of those.`);
      const { text, pdf } = await contentOf(file, markup).catch((error) => {
        if (markup !== 'pdf' || file === path || !(error instanceof InputError)) throw error;
        say?.(`Left out ${error.message}`);
        return { text: '', pdf: undefined };
      });
      characters += text.length;
      if (characters > LIMITS.documentCharacters) {
        throw new InputError(
          `${path}: the documents are over the limit of ${count(LIMITS.documentCharacters)} characters. Use fewer.`,
        );
      }
      if (text.trim()) documents.push({ name: basename(file), markup, text, ...(pdf && { pdf }) });
    }
    if (documents.length === before) throw new InputError(`${path} holds no text in a document (${endings}).`);
  }
  return documents;
}

// A block ends at the captured group; the other branches step over stretches that must not be broken into.
const BLOCK_ENDS: Record<Markup, RegExp> = {
  text: /(\n\n+)/g,
  pdf: /(\n\n+)/g,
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
