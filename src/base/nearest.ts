import { closest } from 'fastest-levenshtein';

/** `Did you mean "rate"?`, for a word that is not among the known ones. */
export function didYouMean(word: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const lowered = known.map((name) => name.toLowerCase());
  const typed = word.toLowerCase().slice(0, 100);
  const longer = lowered.filter((name) => typed.length > 2 && name.startsWith(typed));
  return `Did you mean "${known[lowered.indexOf(closest(typed, longer.length > 0 ? longer : lowered))]}"?`;
}
