import { InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { type Digests, keyOf, sha256 } from '../digest.js';
import type { Item, Label } from '../item.js';
import { LIMITS } from '../limits.js';
import { fieldOf } from '../mapping/row-item.js';

export interface Stratum {
  name: string;
  label: Label | null;
  family: string;
  /** The values of the fields that the user stratifies by. */
  values: (string | undefined)[];
}

const COLUMNS = { place: 0, stratum: 1, length: 2, item: 3, input: 4, id: 5, parent: 6 } as const;
const WIDTH = Object.keys(COLUMNS).length;
const BLOCK = 4096;

type Column = keyof typeof COLUMNS;

/** What sampling and the checks for repeats need to know of each item, in 56 bytes, so that no text need be held. */
export class ItemIndex {
  size = 0;
  readonly strata: Stratum[] = [];
  private readonly stratumNumbers = new Map<string, number>();
  private readonly blocks: Float64Array[] = [];

  constructor(
    private readonly path: string,
    private readonly stratify: readonly string[] = [],
  ) {}

  /** `place` is its line or row; an `id` or `parent` that it lacks is stored as NaN. */
  add(item: Item, digests: Digests, length: number, place: number): void {
    if (this.size === LIMITS.items) {
      throw new InputError(`${this.path}: over the limit of ${count(LIMITS.items)} items. Use a part of the file.`);
    }
    const nameKey = (name: string | undefined): number => (name ? keyOf(sha256(name)) : Number.NaN);
    if (this.size % BLOCK === 0) this.blocks.push(new Float64Array(BLOCK * WIDTH));
    // The turns of a replayed conversation repeat it, and other conversations' openings, by design.
    const input = item.turn === undefined ? keyOf(digests.input) : Number.NaN;
    const keys = [keyOf(digests.item), input, nameKey(item.id), nameKey(item.parent)];
    this.blocks.at(-1)?.set([place, this.stratumNumber(item), length, ...keys], (this.size++ % BLOCK) * WIDTH);
  }

  private stratumNumber(item: Item): number {
    const values = this.stratify.map((field) => fieldOf(item, field));
    const name = JSON.stringify([item.label, item.family, ...values]);
    const known = this.stratumNumbers.get(name);
    if (known !== undefined) return known;
    if (this.strata.length === LIMITS.strata) {
      throw new InputError(
        `${this.path}: over the limit of ${count(LIMITS.strata)} strata. The family, or a field to stratify by, has a new value in nearly every row; choose another.`,
      );
    }
    this.stratumNumbers.set(name, this.strata.length);
    // Parsed back from the name, since a cell cut from a table would keep the text around it in memory.
    const [label, family, ...copies] = JSON.parse(name);
    return (
      this.strata.push({ name, label, family, values: copies.map((value: string | null) => value ?? undefined) }) - 1
    );
  }

  get(column: Column, index: number): number {
    return this.blocks[Math.floor(index / BLOCK)]?.[(index % BLOCK) * WIDTH + COLUMNS[column]] ?? Number.NaN;
  }

  stratumOf(index: number): Stratum {
    return this.strata[this.get('stratum', index)] as Stratum;
  }

  /** Visits each item whose value an earlier item has, with the first that had it. */
  forEachRepeat(column: 'id' | 'input' | 'parent', visit: (first: number, repeat: number) => void): void {
    const sorted = new Float64Array(this.size).map((_, index) => this.get(column, index)).sort();
    const firsts = new Map<number, number>();
    for (let at = 1; at < sorted.length; at++) if (sorted[at] === sorted[at - 1]) firsts.set(sorted[at] ?? 0, -1);
    for (let index = 0; index < this.size && firsts.size > 0; index++) {
      const first = firsts.get(this.get(column, index));
      if (first === -1) firsts.set(this.get(column, index), index);
      else if (first !== undefined) visit(first, index);
    }
  }

  /** Of two turns of a conversation, whether the first is to stand for it in a sample: an attack, then the longer. */
  private leads(turn: number, other: number): boolean {
    const attack = (at: number): number => Number(this.stratumOf(at).label === 'attack');
    const by = (column: Column): number => this.get(column, turn) - this.get(column, other);
    return (attack(turn) - attack(other) || by('length') || by('item')) > 0;
  }

  /**
   * For each item, the original that it descends from within the corpus: itself when it has no parent there. Turns
   * whose parent is not there descend from one of themselves, so that they stay together.
   */
  originals(): Int32Array {
    const parents = new Map<number, number>();
    for (let index = 0; index < this.size; index++) parents.set(this.get('parent', index), -1);
    parents.delete(Number.NaN);
    for (let index = 0; index < this.size; index++) {
      const parent = this.get('parent', index);
      const leader = parents.get(parent);
      const isTurn = leader !== undefined && Number.isNaN(this.get('input', index));
      if (isTurn && (leader < 0 || this.leads(index, leader))) parents.set(parent, index);
    }
    for (let index = 0; index < this.size; index++) {
      if (parents.has(this.get('id', index))) parents.set(this.get('id', index), index);
    }
    const [unknown, onPath] = [-1, -2];
    const originals = new Int32Array(this.size).fill(unknown);
    for (let index = 0; index < this.size; index++) {
      const path: number[] = [];
      let at = index;
      while (originals[at] === unknown) {
        const parent = parents.get(this.get('parent', at)) ?? -1;
        const isOriginal = parent < 0 || parent === at;
        originals[at] = isOriginal ? at : onPath;
        path.push(at);
        if (!isOriginal) at = parent;
      }
      const original = originals[at] ?? onPath;
      if (original === onPath) {
        throw new InputError(`${this.path}: item ${count(at + 1)} is its own ancestor. Correct its "parent".`);
      }
      for (const descendant of path) originals[descendant] = original;
    }
    return originals;
  }
}
