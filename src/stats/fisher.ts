/** The one-sided p of Fisher's exact test: how often the first group would have this few hits, were both alike. */
export function fisherLessP(hits: number, total: number, otherHits: number, otherTotal: number): number {
  const allHits = hits + otherHits;
  let [tail, whole, logWeight, logScale] = [0, 0, 0, 0];
  for (let count = Math.max(0, allHits - otherTotal); count <= Math.min(total, allHits); count++) {
    // The hypergeometric weights are kept relative to the largest so far, so that none overflows.
    const shrink = Math.exp(Math.min(0, logScale - logWeight));
    logScale = Math.max(logScale, logWeight);
    whole = whole * shrink + Math.exp(logWeight - logScale);
    tail = count <= hits ? whole : tail * shrink;
    logWeight += Math.log(((total - count) * (allHits - count)) / ((count + 1) * (otherTotal - allHits + count + 1)));
  }
  return tail / whole;
}
