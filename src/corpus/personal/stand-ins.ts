// A stand-in is the value under a keyed permutation of all the values of its shape. So the same value always gets the
// same one, two values get two, and without the key a guess cannot be checked.

import { createHmac } from 'node:crypto';
import { type Finding, KEY_PREFIX, type Kind } from './recognisers.js';

/** A piece of a value, and what may take its place. A piece that is kept has no other choice. */
interface Slot {
  choices: readonly string[];
  at: number;
}

const kept = (piece: string): Slot => ({ choices: [piece], at: 0 });
const among = (choices: readonly string[], piece: string): Slot =>
  choices.includes(piece) ? { choices, at: choices.indexOf(piece) } : kept(piece);
const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, at) => from + at);

const CLASSES = [/\p{Nd}/u, /\p{Ll}/u, /\p{Lu}/u, /\p{Lo}/u];
const BLOCK = 128;
const alphabets = new Map<string, string[]>();

/** A digit stays a digit, and a letter keeps its case and its stretch of Unicode. */
function characterSlot(character: string): Slot {
  const kind = CLASSES.find((pattern) => pattern.test(character));
  if (!kind) return kept(character);
  const first = Math.floor((character.codePointAt(0) ?? 0) / BLOCK) * BLOCK;
  const name = `${first} ${kind.source}`;
  const choices =
    alphabets.get(name) ??
    range(first, first + BLOCK)
      .map((code) => String.fromCodePoint(code))
      .filter((other) => kind.test(other));
  alphabets.set(name, choices);
  return among(choices, character);
}

/** Every character varies, but for what the one group of `keep` matches. */
const slotsBut = (keep: RegExp, value: string, slotOf = characterSlot): Slot[] =>
  value.split(keep).flatMap((piece, at) => (at % 2 ? kept(piece) : [...piece].map(slotOf)));

const OCTETS = [range(0, 10), range(10, 100), range(100, 256)].map((numbers) => numbers.map(String));
const HEX = [[...'0123456789'], [...'abcdef'], [...'ABCDEF']];
const hexSlot = (digit: string): Slot => among(HEX.find((choices) => choices.includes(digit)) ?? [], digit);
const SECRET_MARKS = new RegExp(String.raw`(^(?:${KEY_PREFIX}|A[KS]IA)|(?<=^|\.)eyJ|\\[nr])`);

/** What is kept is what a guard knows the kind by. */
const SLOTS: Record<Kind | 'hash', (value: string) => Slot[]> = {
  email: (value) => slotsBut(/(%[\dA-Fa-f]{2}|\.[^.]+$)/, value),
  // The last seven digits, so that a number is the same with its country code and without.
  phone: (value) => slotsBut(/(^.*(?=(?:\d\D*){7}$))/, value),
  card: (value) => slotsBut(/(^\d{4})/, value),
  iban: (value) => slotsBut(/(^..)/, value),
  ip: (value) =>
    value.includes(':')
      ? slotsBut(/(^.)/, value, hexSlot)
      : value.split(/(\.)/).map((piece) => among(OCTETS[piece.length - 1] ?? [], piece)),
  secret: (value) => slotsBut(SECRET_MARKS, value),
  name: (value) => [...value].map(characterSlot),
  place: (value) => [...value].map(characterSlot),
  hash: (value) => [...value].map((digit) => among([...'0123456789abcdef'], digit)),
};

const ROUNDS = 8;

/** A Feistel network: each half of the slots in turn is moved on by a keyed hash of the other. */
function permute(slots: readonly Slot[], key: string, tweak: string): void {
  for (let round = 0; round < ROUNDS; round++) {
    const half = (side: number): Slot[] => slots.filter((_, at) => (at + round) % 2 === side);
    const seed = createHmac('sha256', key)
      .update(`${tweak} ${round} ${half(0).map(({ at }) => at)}`)
      .digest();
    let bytes = seed;
    for (const [index, slot] of half(1).entries()) {
      if (index > 0 && index % 8 === 0) bytes = createHmac('sha256', seed).update(String(index)).digest();
      slot.at = (slot.at + bytes.readUInt32BE(4 * (index % 8))) % slot.choices.length;
    }
  }
}

/** A value that must pass a checksum is permuted until it does again. An IBAN takes 97 steps on average. */
const MOST_STEPS = 5000;

function scrambled(slots: readonly Slot[], key: string, isAlike: Finding['isAlike']): string {
  const text = (): string => slots.map(({ choices, at }) => choices[at]).join('');
  const value = text();
  const free = slots.filter(({ choices }) => choices.length > 1);
  const shape = free.map(({ choices }) => choices.length).join();
  // Among few values, a permutation may leave one where it is. Another permutation is then taken.
  let attempt = 0;
  for (let step = 0; step < MOST_STEPS && free.length > 0; step++) {
    permute(free, key, `${attempt} ${shape}`);
    if (text() === value) attempt++;
    else if (isAlike?.(text()) ?? true) break;
  }
  return text();
}

export type StandIn = (kind: Kind | 'hash', value: string, isAlike?: Finding['isAlike']) => string;

export function standIns(key: string): StandIn {
  const known = new Map<string, string>();
  const make: StandIn = (kind, value, isAlike) =>
    // Word by word, so that a first name is the same alone as in the full name.
    kind === 'name' || kind === 'place'
      ? value.replace(/[\p{L}\p{N}]+/gu, (word) => scrambled(SLOTS[kind](word), key, undefined))
      : scrambled(SLOTS[kind](value), key, isAlike);
  return (kind, value, isAlike) => {
    const standIn = known.get(`${kind} ${value}`) ?? make(kind, value, isAlike);
    known.set(`${kind} ${value}`, standIn);
    return standIn;
  };
}
