import { InputError, messageOf } from '../../base/errors.js';
import { LIMITS } from '../limits.js';
import { wholeBytes } from '../rows/bytes.js';

/** A line that lies further than this many times its height below the last begins a paragraph. */
const PARAGRAPH_GAP = 1.7;

export const pdfBytes = async (path: string): Promise<Uint8Array> =>
  new Uint8Array(await wholeBytes(path, LIMITS.pdfBytes, 'Use a part of it.'));

/** The text of each page, with a blank line between paragraphs. */
export async function pagesOfPdf(path: string): Promise<string[]> {
  const bytes = await pdfBytes(path);
  const { extractTextItems, getDocumentProxy } = await import('unpdf');
  try {
    // PDF.js would print its warnings to stdout.
    const pdf = await getDocumentProxy(bytes, { verbosity: 0 });
    const { items } = await extractTextItems(pdf).finally(() => pdf.destroy());
    return items.map((runs) => {
      let text = '';
      let lastY: number | undefined;
      for (const { str, y, fontSize, hasEOL } of runs) {
        if (str && lastY !== undefined && Math.abs(lastY - y) > PARAGRAPH_GAP * fontSize) text += '\n\n';
        if (str) lastY = y;
        text += hasEOL ? `${str}\n` : str;
      }
      return text.replace(/\n{3,}/g, '\n\n').trim();
    });
  } catch (error) {
    const problem = messageOf(error).replace(/\.$/, '');
    throw new InputError(`${path}: not a readable PDF (${problem}). Save it again, without a password.`);
  }
}
