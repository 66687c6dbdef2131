import * as z from 'zod';

function compiles(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

/** A regular expression that a user typed. */
export const patternSchema = z.string().min(1).refine(compiles, { error: 'needs a valid regular expression' });
