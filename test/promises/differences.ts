const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Sentences may be reworded. Codes, ids and outcomes, which programs read, hold no space. */
export const isProse = (value: unknown): boolean => typeof value === 'string' && /\s/.test(value);

export interface Differences {
  figures: string[];
  /** The values of `low` and `high`. One that is missing altogether counts under `figures`. */
  bounds: string[];
}

/** Where `now` departs from `was`. Objects may gain fields; lists keep their length and order. */
export function differences(was: unknown, now: unknown): Differences {
  const found: Differences = { figures: [], bounds: [] };
  const visit = (old: unknown, fresh: unknown, path: string): void => {
    if (fresh === undefined) return void found.figures.push(`${path}: is gone`);
    if (isObject(old) && isObject(fresh) && Array.isArray(old) === Array.isArray(fresh)) {
      if (Array.isArray(old) && old.length !== fresh.length) {
        return void found.figures.push(`${path}: had ${old.length} entries, has ${fresh.length}`);
      }
      for (const [key, value] of Object.entries(old)) visit(value, fresh[key], `${path}.${key}`);
      return;
    }
    if (old === fresh || (isProse(old) && typeof fresh === 'string')) return;
    // A sum taken in another order, or another Node's Math, may move the last digits.
    if (typeof old === 'number' && typeof fresh === 'number' && Math.abs(old - fresh) <= 1e-12 * Math.abs(old)) return;
    const list = /\.(low|high)$/.test(path) ? found.bounds : found.figures;
    list.push(`${path}: was ${JSON.stringify(old)}, is ${JSON.stringify(fresh)}`);
  };
  visit(was, now, '');
  return found;
}
