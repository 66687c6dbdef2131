import { codeOf, MeasurementError, messageOf } from '../../base/errors.js';

/** The largest pinned file is under 1 MB. */
const LARGEST_FILE_BYTES = 32 * 2 ** 20;
const TIMEOUT_MS = 120_000;

/** A whole body, given up as soon as it passes `mostBytes`. */
export async function readBody(response: Response, mostBytes: number): Promise<Buffer> {
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  for await (const piece of response.body ?? []) {
    bytes += piece.length;
    if (bytes > mostBytes) throw new Error(`the reply is larger than ${mostBytes / 2 ** 20} MB`);
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

/** `fetch` says only "fetch failed", and keeps the reason in the error's cause. */
export function whyFailed(error: unknown): string {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return messageOf(cause) || (codeOf(cause) ?? 'the connection failed');
}

/** A URL as messages show it: its query may hold a key. */
export const shownUrl = (url: URL): string => url.origin + url.pathname;

/** The body of a successful reply. */
export async function bodyAt(url: URL, mostBytes: number, request: RequestInit = {}): Promise<Buffer> {
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) });
  const body = await readBody(response, mostBytes);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return body;
}

export async function download(url: URL): Promise<Buffer> {
  try {
    return await bodyAt(url, LARGEST_FILE_BYTES);
  } catch (error) {
    throw new MeasurementError(
      `could not download ${shownUrl(url)}: ${whyFailed(error)}. Try again, or name a copy with --mirror URL or --mirror FOLDER.`,
    );
  }
}
