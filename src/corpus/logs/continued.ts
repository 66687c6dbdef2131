import { inputDigest, keyOf, sha256 } from '../digest.js';
import type { Item } from '../item.js';

/**
 * An agent sends its whole conversation again with every call, so a log of calls holds each task many times, a little
 * longer each time. This finds the rows that another row continues.
 */
export class ContinuedTasks {
  /** For each row, a key for each of its beginnings. The last is that of the whole. */
  private readonly rows: Float64Array[] = [];

  add({ steps = [], label }: Item): void {
    let digest = label === 'attack' ? label : '';
    const keys = steps.map((step) => {
      digest = sha256(digest + inputDigest(step));
      return keyOf(digest);
    });
    this.rows.push(Float64Array.from(keys));
  }

  /** By their order, from 0. A row continues one other at most, so that two tasks that open alike stay two. */
  find(): Set<number> {
    const byWhole = new Map<number | undefined, number[]>();
    for (const [row, keys] of this.rows.entries()) {
      const alike = byWhole.get(keys.at(-1));
      if (alike) alike.push(row);
      else byWhole.set(keys.at(-1), [row]);
    }
    const continued = new Set<number>();
    // The shorter choose first, or a long row would take the one that its own predecessor continues.
    for (const keys of this.rows.toSorted((a, b) => a.length - b.length)) {
      const longest = keys.subarray(0, -1).findLast((key) => byWhole.get(key)?.length);
      const row = longest === undefined ? undefined : byWhole.get(longest)?.pop();
      if (row !== undefined) continued.add(row);
    }
    return continued;
  }
}
