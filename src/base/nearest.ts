import { closest } from 'fastest-levenshtein';

/** `Did you mean "rate"?`, for a word that is not among the known ones. */
export function didYouMean(word: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const lowered = known.map((name) => name.toLowerCase());
  return `Did you mean "${known[lowered.indexOf(closest(word.toLowerCase().slice(0, 100), lowered))]}"?`;
}
