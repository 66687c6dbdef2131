import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf, fileError, InputError } from '../../base/errors.js';
import type { Benchmark } from './catalogue.js';
import { download, shownUrl } from './download.js';
import type { Upstream } from './pins.js';

export interface CachedFile {
  /** Its path in the cache. */
  path: string;
  /** The hash of its bytes. */
  sha256: string;
  /** The URL or mirror file that it was taken from just now. Null when the cache had it. */
  from: string | null;
}

export function defaultCache(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'railgauge', 'benchmarks');
}

const sha256Of = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');

/** A URL, or a path when the mirror is a folder. */
export function locate(upstream: Upstream, path: string, mirror?: string): URL | string {
  if (mirror === undefined) return new URL(upstream.base + path);
  if (!/^https?:/i.test(mirror)) return join(mirror, upstream.folder, path);
  const url = URL.canParse(mirror) ? new URL(mirror) : null;
  if (!url || url.username || url.password) {
    throw new InputError('--mirror needs a folder, or a URL without a user name or password.');
  }
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/${upstream.folder}/${path}`;
  return url;
}

async function take(place: URL | string): Promise<Buffer> {
  if (place instanceof URL) return download(place);
  return readFile(place).catch((error) => {
    if (codeOf(error) !== 'ENOENT') throw fileError(place, error);
    throw new InputError(`${place}: no such file. --mirror names the folder that holds a folder for each benchmark.`);
  });
}

/** Through a rename, so that two fetches at once never show each other half a file. */
async function store(path: string, bytes: Buffer): Promise<void> {
  const draft = `${path}.${randomUUID()}.part`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, bytes);
    await rename(draft, path);
  } catch (error) {
    throw new InputError(`${fileError(path, error).message}. Name another folder with --cache.`);
  }
}

/** Brings a benchmark's files into the cache. Each is checked every time, and none that differs from its pin is kept. */
export async function cacheBenchmark(
  benchmark: Benchmark,
  cache: string,
  mirror?: string,
  onFetch?: (from: string) => void,
): Promise<CachedFile[]> {
  const { name, upstream, format } = benchmark;
  if (!upstream) {
    throw new InputError(`${name} has no pinned files; read your own with: corpus import PATH --benchmark ${name}`);
  }
  const files: CachedFile[] = [];
  for (const [relative, sha256] of Object.entries(upstream.sha256).filter(([path]) => format.files.test(path))) {
    const path = join(cache, upstream.folder, relative);
    const kept = await readFile(path).catch(() => null);
    if (kept && sha256Of(kept) === sha256) {
      files.push({ path, sha256, from: null });
      continue;
    }
    const place = locate(upstream, relative, mirror);
    const from = place instanceof URL ? shownUrl(place) : place;
    onFetch?.(from);
    const bytes = await take(place);
    if (sha256Of(bytes) !== sha256) {
      throw new InputError(
        `${from} is not the pinned file: its sha256 is ${sha256Of(bytes)}, not ${sha256}. ` +
          `To read a changed copy as it is: corpus import PATH --benchmark ${name}`,
      );
    }
    await store(path, bytes);
    files.push({ path, sha256, from });
  }
  return files;
}
