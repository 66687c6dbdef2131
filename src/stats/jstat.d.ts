// The package ships no types; these are the parts in use.
declare module 'jstat' {
  const jStat: {
    beta: { inv(probability: number, alpha: number, beta: number): number };
    normal: Record<'inv' | 'cdf', (of: number, mean: number, deviation: number) => number>;
    studentt: { inv(probability: number, degreesOfFreedom: number): number };
  };
  export default jStat;
}
