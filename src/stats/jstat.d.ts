// The package ships no types; these are the parts in use.
declare module 'jstat' {
  const jStat: {
    studentt: { inv(probability: number, degreesOfFreedom: number): number };
  };
  export default jStat;
}
