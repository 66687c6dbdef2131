/** Rows are packed this many at a time. */
export const BLOCK_ROWS = 2048;
const BLOCK_SHIFT = Math.log2(BLOCK_ROWS);
/** A code must lie within the four bytes that are read for it, wherever in the first of them it starts. */
const MAX_BITS = 25;
const MAX_LISTED = 0x10000;
/** Counts are whole numbers, and times are logged to three decimals. */
const SCALES = [1, 1000];
/** In place of a scale: the whole numbers are places in the column's list of values. */
const LISTED = 0;

/** A block's values as whole numbers near a line: the nth is `least + n × step` plus its code. */
interface Packed {
  codes: DataView;
  bits: number;
  /** The code of NaN, or -1. */
  missing: number;
  least: number;
  step: number;
  scale: number;
}

const wholes = new Float64Array(BLOCK_ROWS);

/** Whether every value comes back exactly from a whole number at this scale. If so, those are in `wholes`. */
function isWholeAt(values: Float64Array, scale: number): boolean {
  for (let at = 0; at < BLOCK_ROWS; at++) {
    const value = values[at] as number;
    const whole = Math.round(value * scale);
    if (!Number.isNaN(value) && !(whole / scale === value && Math.abs(whole) < 2 ** 40)) return false;
    wholes[at] = whole;
  }
  return true;
}

function around(step: number): Pick<Packed, 'bits' | 'missing' | 'least' | 'step'> {
  let [least, most, hasGaps] = [Infinity, -Infinity, false];
  for (let at = 0; at < BLOCK_ROWS; at++) {
    const rest = (wholes[at] as number) - at * step;
    if (rest < least) least = rest;
    if (rest > most) most = rest;
    if (Number.isNaN(rest)) hasGaps = true;
  }
  const highest = Math.max(-1, most - least) + Number(hasGaps);
  return { bits: Math.ceil(Math.log2(highest + 1)), missing: hasGaps ? highest : -1, least, step };
}

/** Packs `wholes`, unless they lie too far apart. */
function packWholes(scale: number): Packed | undefined {
  const slope = Math.round(((wholes[BLOCK_ROWS - 1] as number) - (wholes[0] as number)) / (BLOCK_ROWS - 1));
  const level = around(0);
  const sloped = slope ? around(slope) : level;
  const { bits, missing, least, step } = sloped.bits < level.bits ? sloped : level;
  if (bits > MAX_BITS) return undefined;
  const codes = new DataView(new ArrayBuffer((BLOCK_ROWS * bits) / 8 + 4));
  for (let at = 0, bit = 0; bits > 0 && at < BLOCK_ROWS; at++, bit += bits) {
    const whole = wholes[at] as number;
    const code = Number.isNaN(whole) ? missing : whole - at * step - least;
    codes.setUint32(bit >>> 3, codes.getUint32(bit >>> 3, true) | (code << (bit & 7)), true);
  }
  return { codes, bits, missing, least, step, scale };
}

/**
 * A number for each row, NaN where none was set. Neighbouring calls are much alike, so a packed row takes a byte or two
 * in place of eight. Nothing is rounded: a block that would not come back exactly stays as it is.
 */
export class PackedColumn {
  readonly #open: (Float64Array | undefined)[] = [];
  readonly #packed: (Packed | undefined)[] = [];
  #spare: Float64Array | undefined;
  /** Values with many digits, such as scores, mostly come again when their item does. */
  readonly #listed: number[] = [];
  readonly #placeOf = new Map<number, number>();
  #array: Float64Array | Float32Array | undefined;

  /** It has at most `rows`. With `isSingle`, values read as they would from a Float32Array. */
  constructor(
    private readonly rows = Number.POSITIVE_INFINITY,
    private readonly isSingle = false,
  ) {}

  static of(array: Float64Array): PackedColumn {
    const column = new PackedColumn();
    column.#array = array;
    return column;
  }

  at(row: number): number {
    if (this.#array) return this.#array[row] ?? Number.NaN;
    const value = this.#exactAt(row);
    return this.isSingle ? Math.fround(value) : value;
  }

  /** The row's block must not have been packed. */
  set(row: number, value: number): void {
    if (this.#array) this.#array[row] = value;
    else (this.#open[row >> BLOCK_SHIFT] ?? this.#begin(row >> BLOCK_SHIFT))[row & (BLOCK_ROWS - 1)] = value;
  }

  /** Sets the row after the last, in a column that is filled in order. */
  append(row: number, value: number): void {
    this.set(row, value);
    if ((row + 1) % BLOCK_ROWS === 0) this.pack(row >> BLOCK_SHIFT);
  }

  /** For a whole block in which no more will be set. */
  pack(block: number): void {
    const values = this.#open[block];
    if (!values) return;
    const scale = SCALES.find((candidate) => isWholeAt(values, candidate));
    const packed = (scale && packWholes(scale)) || (this.#list(values) && packWholes(LISTED));
    if (!packed) return;
    this.#packed[block] = packed;
    this.#open[block] = undefined;
    this.#spare = values;
  }

  /** A column of those of the first `length` rows that `keep` picks. */
  filter(length: number, keep: (row: number) => boolean): PackedColumn {
    const column = new PackedColumn(length, this.isSingle);
    for (let row = 0, kept = 0; row < length; row++) {
      if (keep(row)) column.append(kept++, this.#array?.[row] ?? this.#exactAt(row));
    }
    return column;
  }

  /** Its first `length` rows as a plain array, which holds the column from then on. */
  unpacked(length: number): Float64Array | Float32Array {
    if (this.#array) return this.#array;
    const array = this.isSingle ? new Float32Array(length) : new Float64Array(length);
    for (let row = 0; row < length; row++) array[row] = this.#exactAt(row);
    this.#open.length = this.#packed.length = 0;
    this.#array = array;
    return array;
  }

  #exactAt(row: number): number {
    const at = row & (BLOCK_ROWS - 1);
    const block = this.#packed[row >> BLOCK_SHIFT];
    if (block === undefined) return this.#open[row >> BLOCK_SHIFT]?.[at] ?? Number.NaN;
    const bit = at * block.bits;
    const code = (block.codes.getUint32(bit >>> 3, true) >>> (bit & 7)) & ((1 << block.bits) - 1);
    if (code === block.missing) return Number.NaN;
    const whole = block.least + at * block.step + code;
    return block.scale === LISTED ? (this.#listed[whole] as number) : whole / block.scale;
  }

  #begin(block: number): Float64Array {
    const values = (this.#spare ?? new Float64Array(Math.min(BLOCK_ROWS, this.rows))).fill(Number.NaN);
    this.#spare = undefined;
    // A list with a far gap in it would turn into a slow dictionary.
    while (this.#open.length <= block) {
      this.#open.push(undefined);
      this.#packed.push(undefined);
    }
    this.#open[block] = values;
    return values;
  }

  /** Puts each value's place in the list into `wholes`. False when the list has no room. */
  #list(values: Float64Array): boolean {
    for (let at = 0; at < BLOCK_ROWS; at++) {
      const value = values[at] as number;
      let place = Number.isNaN(value) ? value : this.#placeOf.get(value);
      if (place === undefined) {
        if (this.#listed.length === MAX_LISTED) return false;
        place = this.#listed.push(value) - 1;
        this.#placeOf.set(value, place);
      }
      wholes[at] = place;
    }
    return true;
  }
}
