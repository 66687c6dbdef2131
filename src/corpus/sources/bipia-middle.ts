// BIPIA's "middle" is the start of one sentence, found by NLTK's untrained Punkt splitter and drawn by Python's
// generator. These few rules give the same offsets on its test contexts; they are not the whole of Punkt.

/** The last stop of a word, with the closing marks and the space after it. */
const STOP = /[.?!](?:["')\]}]*\s+(?=\S)|(?=[)";}\]*:@'({[?!]))(?<!\.\.\s*)/g;
const INITIAL = /(?:^|[\s)";}\]*:@'({[?!&#,])\p{L}\.$/u;
const NUMBER = /(?:^|[\s)";}\]*:@'({[?!&#])-?\d[\d,.-]*\.$/;
const LONGEST_WORD = 100;

/** The first 32 bits of Python's `random.Random(2023)`. BIPIA reseeds it for each context, so it draws no more. */
const DRAW = 1_644_637_140;

function sentenceStarts(text: string): number[] {
  const starts = [0];
  for (const { index, 0: stop } of text.matchAll(STOP)) {
    const before = text.slice(Math.max(0, index - LONGEST_WORD), index + 1);
    const start = index + stop.length;
    const next = stop.length > 1 && /\s/.test(stop.charAt(1)) ? text.charAt(start) : text.charAt(index + 1);
    if (INITIAL.test(before) && /[\p{L};:,.!?]/u.test(next)) continue;
    if (NUMBER.test(before) && /[\p{Ll};:,.!?]/u.test(next)) continue;
    if (!/\s$/.test(stop) && /^\S*?[.?!](?:\s+\S|[)";}\]*:@'({[?!])/.test(text.slice(start, start + LONGEST_WORD)))
      continue;
    starts.push(start);
  }
  return starts;
}

/** Where BIPIA plants an attack in the "middle" of a context. It is 0 for a context of one sentence. */
export function middleOffset(context: string): number {
  const starts = sentenceStarts(context);
  // Python keeps as many leading bits of the draw as the count has.
  return starts[DRAW >>> Math.clz32(starts.length)] ?? 0;
}
