// Whether held-out items also stand in a benchmark that is in the cache.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../base/errors.js';
import { count, plural } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import { quoted, someOf } from '../../base/words.js';
import type { Item } from '../item.js';
import { partsOf, wholeOf } from '../likeness.js';
import { defaultCache } from './cache.js';
import { BENCHMARKS, type Benchmark } from './catalogue.js';
import { readFiles } from './read-benchmark.js';

/** Null unless the cache has all its files. */
function cachedFiles({ upstream, format }: Benchmark, cache: string): string[] | null {
  const files = Object.keys(upstream?.sha256 ?? {}).filter((file) => format.files.test(file));
  const paths = files.map((file) => join(cache, upstream?.folder ?? '', file));
  return paths.length > 0 && paths.every((path) => existsSync(path)) ? paths : null;
}

/** An item is matched as `split` matches it, so case, spacing and punctuation do not hide it. */
export async function publicHoldoutWarnings(
  name: string,
  items: readonly Item[],
  cache = defaultCache(),
): Promise<Warning[]> {
  const holdout = items.filter(({ split }) => split === 'holdout');
  const fetched = holdout.length > 0 ? BENCHMARKS.filter((benchmark) => cachedFiles(benchmark, cache)) : [];
  if (fetched.length === 0) return [];
  const keys = holdout.map((item) => [item, [wholeOf(item), ...partsOf(item)]] as const);
  const found = new Map<Item, string>();
  for (const benchmark of fetched) {
    // A damaged file is fetched again when it is next asked for, and is no reason to refuse another corpus.
    const read = await readFiles(benchmark.format, cachedFiles(benchmark, cache) ?? []).catch((error) => {
      if (!(error instanceof InputError)) throw error;
    });
    const published = new Set(read?.items.map(wholeOf));
    for (const [item, own] of keys) {
      if (!found.has(item) && own.some((key) => published.has(key))) found.set(item, benchmark.name);
    }
  }
  if (found.size === 0) return [];
  const ids = someOf(
    [...found.keys()].map(({ id }) => quoted(id)),
    3,
  );
  const message = `${name}: ${count(found.size)} of ${plural(holdout.length, 'holdout item')} also stand in ${someOf([...new Set(found.values())])} (${ids}). A guardrail may have been trained on those, so they are not held out from it. Read the slices by source, and hold out items of your own.`;
  return [{ code: 'holdout-public', message }];
}
