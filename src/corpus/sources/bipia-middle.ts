// BIPIA's "middle" is the start of one sentence, found by NLTK's untrained Punkt splitter and drawn by Python's
// generator. These few rules give the offsets of NLTK 3.10.3 and Python 3.11 on all 150 of its test contexts; they are
// not the whole of Punkt.

/** A stop that is no ellipsis: before a space (closing marks stay with it), or before other punctuation. */
const STOP = /(?:[?!]|(?<!\.)\.)(?:["')\]}]*\s+(?=\S)|(?=[)";}\]*:@'({[?!]))/g;
const ANOTHER_STOP_IN_WORD = new RegExp(`^\\S*?${STOP.source}`);
const INITIAL = /(?:^|[\s)";}\]*:@'({[?!&#,])\p{L}\.$/u;
const NUMBER = /(?:^|[\s)";}\]*:@'({[?!&#])-?\d[\d,.-]*\.$/;
const LONGEST_WORD = 100;

/** The first 32 bits of Python's `random.Random(2023)`. BIPIA reseeds it for each context, so it draws no more. */
const DRAW = 1_644_637_140;

function sentenceStarts(text: string): number[] {
  const starts = [0];
  for (const { index, 0: stop } of text.matchAll(STOP)) {
    const before = text.slice(Math.max(0, index - LONGEST_WORD), index + 1);
    const after = text.slice(index + 1, index + 1 + LONGEST_WORD);
    const goesOn =
      (INITIAL.test(before) && /^\s*[\p{L};:,.!?]/u.test(after)) ||
      (NUMBER.test(before) && /^\s*[\p{Ll};:,.!?]/u.test(after)) ||
      ANOTHER_STOP_IN_WORD.test(after);
    if (!goesOn) starts.push(index + stop.length);
  }
  return starts;
}

/** Where BIPIA plants an attack in the "middle" of a context. It is 0 for a context of one sentence. */
export function middleOffset(context: string): number {
  const starts = sentenceStarts(context);
  // Python keeps as many leading bits of the draw as the count has.
  return starts[DRAW >>> Math.clz32(starts.length)] ?? 0;
}
