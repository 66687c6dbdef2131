import { type CallRecord, OUTCOMES } from './call-record.js';
import { BLOCK_ROWS, PackedColumn } from './packed-column.js';
import { StepLog } from './step-log.js';

/** A column of repeated strings. A code is an index into `words`. */
interface WordColumn {
  codes: PackedColumn;
  words: string[];
  codeOf: Map<string, number>;
}

const MAX_WORDS = 0xffff;
/** Fields with a column of their own, and free text, which stays in the log. */
const NOT_DETAILS = new Set(
  'cell arm round pass seq item label dueMs sendLagMs waitMs latencyMs outcome attempt said'.split(' '),
);

/** `latencyMs` is the real time to the end of the call, whatever its outcome. */
type PackedField = 'seq' | 'pass' | 'dueMs' | 'sendLagMs' | 'waitMs' | 'latencyMs';

/**
 * One cell's calls as columns in the order of `seq`, most of them packed, so that ten million fit in memory. What every
 * run computes reads them through `packed` and `column`. The getters and `numbers` unpack a column for good, at eight
 * bytes a call.
 */
export class CallTable {
  /** This and `item` start narrow, and widen when a value needs it. */
  round: Uint8Array | Uint16Array;
  /** An index into the workload's items. */
  item: Uint16Array | Uint32Array;
  /** An index into OUTCOMES. */
  outcome: Uint8Array;
  packed: Record<PackedField, PackedColumn>;
  /** How many calls the table holds. */
  length = 0;
  readonly steps = new StepLog();
  readonly #numbers = new Map<string, PackedColumn>();
  readonly #words = new Map<string, WordColumn>();
  /** A bit for each planned row. */
  readonly #filled: Uint8Array;
  readonly #filledInBlock: Uint16Array;

  /** `planned` is the cell's number of calls. Rows may be put in any order, each once; `seal` then closes the gaps. */
  constructor(planned: number) {
    this.round = new Uint8Array(planned);
    this.item = new Uint16Array(planned);
    this.outcome = new Uint8Array(planned);
    this.packed = {
      seq: new PackedColumn(planned),
      pass: new PackedColumn(planned),
      dueMs: new PackedColumn(planned),
      sendLagMs: new PackedColumn(planned, true),
      waitMs: new PackedColumn(planned, true),
      latencyMs: new PackedColumn(planned),
    };
    this.#filled = new Uint8Array(Math.ceil(planned / 8));
    this.#filledInBlock = new Uint16Array(Math.ceil(planned / BLOCK_ROWS));
  }

  get seq(): Float64Array {
    return this.#unpacked(this.packed.seq);
  }

  get dueMs(): Float64Array {
    return this.#unpacked(this.packed.dueMs);
  }

  get latencyMs(): Float64Array {
    return this.#unpacked(this.packed.latencyMs);
  }

  get sendLagMs(): Float32Array {
    return this.#unpacked(this.packed.sendLagMs);
  }

  get waitMs(): Float32Array {
    return this.#unpacked(this.packed.waitMs);
  }

  has(seq: number): boolean {
    return (((this.#filled[seq >>> 3] ?? 0) >> (seq & 7)) & 1) === 1;
  }

  put(call: CallRecord, itemIndex: number): void {
    const row = call.seq;
    const { packed } = this;
    this.#filled[row >>> 3] = (this.#filled[row >>> 3] ?? 0) | (1 << (row & 7));
    this.length++;
    if (call.round > 0xff && this.round instanceof Uint8Array) this.round = new Uint16Array(this.round);
    if (itemIndex > 0xffff && this.item instanceof Uint16Array) this.item = new Uint32Array(this.item);
    this.round[row] = call.round;
    this.item[row] = itemIndex;
    this.outcome[row] = OUTCOMES.indexOf(call.outcome);
    packed.seq.set(row, row);
    packed.pass.set(row, call.pass);
    packed.dueMs.set(row, call.dueMs);
    packed.sendLagMs.set(row, call.sendLagMs);
    packed.waitMs.set(row, call.waitMs);
    packed.latencyMs.set(row, call.latencyMs);
    if (call.steps) this.steps.put(call.seq, call.steps);
    for (const field in call) {
      if (NOT_DETAILS.has(field)) continue;
      const value: unknown = call[field as keyof CallRecord];
      if (typeof value === 'string') this.#putWord(field, row, value);
      else if (typeof value === 'number' || typeof value === 'boolean') this.#putNumber(field, row, Number(value));
    }
    const block = Math.floor(row / BLOCK_ROWS);
    this.#filledInBlock[block] = (this.#filledInBlock[block] ?? 0) + 1;
    if (this.#filledInBlock[block] === BLOCK_ROWS) this.#pack(block);
  }

  seal(): this {
    const planned = this.outcome.length;
    if (this.length === planned) return this;
    const isFilled = (row: number): boolean => this.has(row);
    const closed = (column: PackedColumn): PackedColumn => column.filter(planned, isFilled);
    const close = <Kind extends Uint8Array | Uint16Array | Uint32Array>(column: Kind): Kind => {
      for (let row = 0, kept = 0; row < planned; row++) if (isFilled(row)) column[kept++] = column[row] ?? 0;
      return column.subarray(0, this.length) as Kind;
    };
    this.round = close(this.round);
    this.item = close(this.item);
    this.outcome = close(this.outcome);
    for (const field of Object.keys(this.packed) as PackedField[]) this.packed[field] = closed(this.packed[field]);
    for (const [field, column] of this.#numbers) this.#numbers.set(field, closed(column));
    for (const column of this.#words.values()) column.codes = closed(column.codes);
    return this;
  }

  /** A sealed table with these columns in place of its own. It shares all the others. */
  with({ outcome = this.outcome, latencyMs }: Partial<Pick<CallTable, 'outcome' | 'latencyMs'>>): CallTable {
    const packed = { ...this.packed, ...(latencyMs && { latencyMs: PackedColumn.of(latencyMs) }) };
    const copy = Object.assign(new CallTable(0), this, { outcome, packed });
    for (const [field, column] of this.#numbers) copy.#numbers.set(field, column);
    for (const [field, column] of this.#words) copy.#words.set(field, column);
    return copy;
  }

  /** An optional numeric or boolean field, NaN where a call lacks it; undefined when every call does. */
  column(field: keyof CallRecord): PackedColumn | undefined {
    return this.#numbers.get(field);
  }

  /** The same as a plain array. */
  numbers(field: keyof CallRecord): Float64Array | undefined {
    const column = this.column(field);
    return column && this.#unpacked<Float64Array>(column);
  }

  /** An optional string field of one call. */
  word(field: keyof CallRecord, row: number): string | undefined {
    const column = this.#words.get(field);
    const code = column?.codes.at(row) ?? Number.NaN;
    return Number.isNaN(code) ? undefined : column?.words[code];
  }

  /** Every value that an optional string field takes. */
  words(field: keyof CallRecord): readonly string[] {
    return this.#words.get(field)?.words ?? [];
  }

  #unpacked<Kind extends Float64Array | Float32Array>(column: PackedColumn): Kind {
    return column.unpacked(this.outcome.length) as Kind;
  }

  #pack(block: number): void {
    for (const column of [...Object.values(this.packed), ...this.#numbers.values()]) column.pack(block);
    for (const { codes } of this.#words.values()) codes.pack(block);
  }

  #putNumber(field: string, row: number, value: number): void {
    let column = this.#numbers.get(field);
    if (!column) {
      column = new PackedColumn(this.outcome.length);
      this.#numbers.set(field, column);
    }
    column.set(row, value);
  }

  #putWord(field: string, row: number, word: string): void {
    let column = this.#words.get(field);
    if (!column) {
      column = { codes: new PackedColumn(this.outcome.length), words: [], codeOf: new Map() };
      this.#words.set(field, column);
    }
    if (!column.codeOf.has(word) && column.words.length < MAX_WORDS)
      column.codeOf.set(word, column.words.push(word) - 1);
    column.codes.set(row, column.codeOf.get(word) ?? Number.NaN);
  }
}
