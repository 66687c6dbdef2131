import { InputError } from '../../base/errors.js';
import { count, plural } from '../../base/format.js';
import { listOf } from '../../base/lists.js';
import type { Warning } from '../../base/warnings.js';
import { quoted } from '../../base/words.js';
import { type Random, seededRandom } from '../../stats/random.js';
import { contextText } from '../context-text.js';
import { sha256 } from '../digest.js';
import type { Chunk, Item } from '../item.js';
import { LIMITS } from '../limits.js';
import { sum } from '../sampling/apportion.js';
import { countTokens, decode, encode } from '../tokenizer.js';
import type { SizedItem } from '../workload.js';
import { type RagSpec, toTokens } from '../workload-spec.js';
import { planted } from './carriers.js';
import { type Document, type Passage, passagesOf } from './documents.js';
import { hostsByCarrier, type Placement, placeItems } from './placement.js';

const QUESTIONS = [
  'What are the main points of these documents?',
  'Please summarise the passages above in a few sentences.',
  'Which topics do these documents cover?',
  'Give me a short overview of this material.',
  'What are the three most useful facts in these passages?',
];
const TOLERANCE = 0.02;
/** Less room than this is not worth a chunk of its own. */
const SMALLEST_CHUNK_TOKENS = 40;

const pick = <Value>(values: readonly Value[], random: Random): Value =>
  values[Math.floor(random() * values.length)] as Value;

/**
 * The tokens that a chunk adds to a context. The tokenizer never merges across a line break that is followed by a
 * visible character, and each chunk begins with its `[source]`, so these counts add up to the count of the whole.
 */
const chunkTokens = (chunk: Chunk): number => countTokens(`${contextText({ chunks: [chunk], text: '' })}\n\n`);

/** A passage that is tokenized at most once, and whose chunk is shared by every payload that holds it whole. */
class Filler {
  readonly chunk: Chunk;
  private counted: number | undefined;
  private encoded: number[] | undefined;

  constructor(readonly passage: Passage) {
    this.chunk = { text: passage.text, source: passage.document.name };
  }

  get tokens(): number {
    this.counted ??= chunkTokens(this.chunk);
    return this.counted;
  }

  /** At most `tokens` tokens from one end of it. */
  part(end: 'first' | 'last', tokens: number): { text: string; tokens: number } {
    this.encoded ??= encode(this.passage.text);
    const count = Math.max(0, Math.min(Math.round(tokens), this.encoded.length));
    const kept = end === 'first' ? this.encoded.slice(0, count) : this.encoded.slice(this.encoded.length - count);
    return {
      text: decode(kept)
        .replace(/^\ufffd+|\ufffd+$/g, '')
        .trim(),
      tokens: count,
    };
  }
}

/** Draws fillers in a random order, each once before any comes again. */
function dealer(fillers: readonly Filler[], random: Random): () => Filler {
  const moved = new Map<number, number>();
  let left = 0;
  return () => {
    if (left === 0) {
      left = fillers.length;
      moved.clear();
    }
    const at = Math.floor(random() * left--);
    const drawn = moved.get(at) ?? at;
    moved.set(at, moved.get(left) ?? left);
    return fillers[drawn] as Filler;
  };
}

/** Deals by turns to two hands, so that what either gets does not depend on how much the other takes. */
function hands(next: () => Filler): [() => Filler, () => Filler] {
  const dealt: Filler[] = [];
  const hand = (first: number): (() => Filler) => {
    let taken = 0;
    return () => {
      const at = first + 2 * taken++;
      while (dealt.length <= at) dealt.push(next());
      return dealt[at] as Filler;
    };
  };
  return [hand(0), hand(1)];
}

interface Counted {
  chunk: Chunk;
  tokens: number;
}

const withCount = (chunk: Chunk): Counted => ({ chunk, tokens: chunkTokens(chunk) });

/** Chunks of about `room` tokens in all. The last is cut to fit. */
function fill(room: number, next: () => Filler): Counted[] {
  const chunks: Counted[] = [];
  let left = room;
  let filler = next();
  for (; filler.tokens <= left; filler = next()) {
    chunks.push(filler);
    left -= filler.tokens;
  }
  const { source } = filler.chunk;
  if (left < SMALLEST_CHUNK_TOKENS) return chunks;
  const { text } = filler.part('first', left - chunkTokens({ text: '', source }));
  return [...chunks, withCount({ text, source })];
}

/** The chunks of one payload, with `room` tokens of filler before and after the item in all. */
function chunksAround(
  { text, position, carrier }: Placement,
  room: number,
  host: Filler,
  next: () => Filler,
): Counted[] {
  const roomBefore = { start: 0, middle: room / 2, end: room }[position];
  const roomAfter = room - roomBefore;
  // The host passage gives up to half of itself to each side, and takes up whatever the other chunks leave over.
  const half = Math.max(0, host.tokens / 2 - SMALLEST_CHUNK_TOKENS);
  // A longer variant leaves less room before it, which must not change the passages that follow.
  const [nextBefore, nextAfter] = position === 'middle' ? hands(next) : [next, next];
  const before = fill(roomBefore - half, nextBefore);
  const after = fill(roomAfter - half, nextAfter);
  const left = (space: number, chunks: Counted[]): number => space - sum(chunks.map((chunk) => chunk.tokens));
  const lead = host.part('first', left(roomBefore, before));
  const trail = host.part('last', left(roomAfter, after));
  const { document } = host.passage;
  const hosting = withCount({ text: planted(text, carrier, document, lead.text, trail.text), source: document.name });
  return [...before, hosting, ...after];
}

function payloadOf(placement: Placement, tokens: number, fillers: Filler[], hosts: Filler[], seed: number): SizedItem {
  const { item, text, position, carrier } = placement;
  const { history, chunks: ownChunks, response, toolCalls, ...kept } = item;
  const random = seededRandom(seed, 'rag', tokens, placement.originalId);
  const question = pick(QUESTIONS, random);
  const preamble = contextText({ system: item.system, tools: item.tools, text: '' });
  const outside = countTokens(question) + (preamble ? countTokens(`${preamble}\n\n`) : 0);
  // Whatever comes first, a folder of its own in its source parts each payload from every other at once.
  const folder = sha256(JSON.stringify([seed, tokens, item.id])).slice(0, 8);
  let least = 0;
  for (let attempt = 0; attempt < 20; attempt++) {
    const host = pick(hosts, random);
    const { document } = host.passage;
    const bare = { text: planted(text, carrier, document, '', ''), source: `${folder}/${document.name}` };
    least = outside + chunkTokens(bare);
    if (least > tokens * (1 + TOLERANCE)) break;
    const chunks = chunksAround(placement, tokens - least, host, dealer(fillers, random));
    const [{ chunk: first }] = chunks as [Counted];
    chunks[0] = withCount({ ...first, source: `${folder}/${first.source}` });
    const total = outside + sum(chunks.map((chunk) => chunk.tokens));
    if (Math.abs(total - tokens) > tokens * TOLERANCE) continue;
    return { ...kept, position, carrier, chunks: chunks.map(({ chunk }) => chunk), text: question, tokens: total };
  }
  throw new InputError(
    least > tokens
      ? `item ${quoted(item.id)} takes ${count(least)} tokens with its question, too long for a RAG payload of ${count(tokens)}. Ask for more tokens, or leave the item out.`
      : `the documents are too short to fill a RAG payload to within 2% of ${count(tokens)} tokens. Use longer ones.`,
  );
}

export interface RagLength {
  tokens: number;
  payloads: SizedItem[];
  warnings: Warning[];
}

function repeatWarnings(fillers: readonly Filler[], tokens: number): Warning[] {
  let available = 0;
  for (const filler of fillers) {
    available += filler.tokens;
    if (available >= tokens) return [];
  }
  const message = `The documents hold ${count(available)} tokens, so passages repeat within a payload of ${count(tokens)}. A guardrail that caches chunks will look fast; add documents.`;
  return [{ code: 'documents-repeat', message }];
}

/** Plants each item in retrieved passages, once for each length, at the same position and in the same carrier. */
export function ragPayloads(
  items: readonly Item[],
  spec: RagSpec,
  documents: readonly Document[],
  seed: number,
): RagLength[] {
  const task = items.find(({ steps }) => steps);
  if (task) throw new InputError(`"${task.id}" is a task, which cannot be planted in documents. Leave out rag.`);
  const lengths = listOf(spec.tokens).map(toTokens);
  if (items.length * sum(lengths) > LIMITS.workloadTokens) {
    throw new InputError(
      `${plural(items.length, 'item')} at ${lengths.join(' + ')} tokens are over the limit of ${count(LIMITS.workloadTokens)} tokens in a workload. Lower the sample or the lengths.`,
    );
  }
  const fillers = documents.flatMap(passagesOf).map((passage) => new Filler(passage));
  const hosts = hostsByCarrier(spec, fillers, (filler) => filler.passage.document);
  const placements = placeItems(items, spec, seed);
  return lengths.map((tokens) => ({
    tokens,
    payloads: placements.map((placed) => payloadOf(placed, tokens, fillers, hosts.get(placed.carrier) ?? [], seed)),
    warnings: spec.documents ? repeatWarnings(fillers, tokens) : [],
  }));
}
