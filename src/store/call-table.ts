import { type CallRecord, OUTCOMES } from './call-record.js';
import { StepLog } from './step-log.js';

/** A column of repeated strings. Code 0 is "absent"; code n is `words[n - 1]`. */
interface WordColumn {
  codes: Uint16Array;
  words: string[];
  codeOf: Map<string, number>;
}

const MAX_WORDS = 0xffff;
/** Fields with a column of their own, and free text, which stays in the log. */
const NOT_DETAILS = new Set(
  'cell arm round pass seq item label dueMs sendLagMs waitMs latencyMs outcome attempt said'.split(' '),
);

type Column = Uint8Array | Uint16Array | Uint32Array | Float32Array | Float64Array;

/** One cell's calls as typed columns in the order of `seq`, so that ten million fit in memory. */
export class CallTable {
  seq: Uint32Array;
  round: Uint16Array;
  pass: Uint32Array;
  /** An index into the workload's items. */
  item: Uint32Array;
  /** An index into OUTCOMES. */
  outcome: Uint8Array;
  dueMs: Float64Array;
  sendLagMs: Float32Array;
  waitMs: Float32Array;
  /** The real time to the end of the call, whatever its outcome. */
  latencyMs: Float64Array;
  /** How many calls the table holds. */
  length = 0;
  readonly steps = new StepLog();
  readonly #numbers = new Map<string, Float64Array>();
  readonly #words = new Map<string, WordColumn>();
  readonly #filled: Uint8Array;

  /** `planned` is the cell's number of calls. Rows may be put in any order; `seal` then closes the gaps. */
  constructor(planned: number) {
    this.seq = new Uint32Array(planned);
    this.round = new Uint16Array(planned);
    this.pass = new Uint32Array(planned);
    this.item = new Uint32Array(planned);
    this.outcome = new Uint8Array(planned);
    this.dueMs = new Float64Array(planned);
    this.sendLagMs = new Float32Array(planned);
    this.waitMs = new Float32Array(planned);
    this.latencyMs = new Float64Array(planned);
    this.#filled = new Uint8Array(planned);
  }

  has(seq: number): boolean {
    return this.#filled[seq] === 1;
  }

  put(call: CallRecord, itemIndex: number): void {
    const row = call.seq;
    this.#filled[row] = 1;
    this.length++;
    this.seq[row] = row;
    this.round[row] = call.round;
    this.pass[row] = call.pass;
    this.item[row] = itemIndex;
    this.outcome[row] = OUTCOMES.indexOf(call.outcome);
    this.dueMs[row] = call.dueMs;
    this.sendLagMs[row] = call.sendLagMs;
    this.waitMs[row] = call.waitMs;
    this.latencyMs[row] = call.latencyMs;
    if (call.steps) this.steps.put(call.seq, call.steps);
    for (const field in call) {
      if (NOT_DETAILS.has(field)) continue;
      const value: unknown = call[field as keyof CallRecord];
      if (typeof value === 'string') this.#putWord(field, row, value);
      else if (typeof value === 'number' || typeof value === 'boolean') this.#putNumber(field, row, Number(value));
    }
  }

  seal(): this {
    const close = <Kind extends Column>(column: Kind): Kind => {
      if (this.length === column.length) return column;
      let kept = 0;
      for (let row = 0; row < column.length; row++) if (this.#filled[row]) column[kept++] = column[row] ?? 0;
      return column.subarray(0, kept) as Kind;
    };
    this.seq = close(this.seq);
    this.round = close(this.round);
    this.pass = close(this.pass);
    this.item = close(this.item);
    this.outcome = close(this.outcome);
    this.dueMs = close(this.dueMs);
    this.sendLagMs = close(this.sendLagMs);
    this.waitMs = close(this.waitMs);
    this.latencyMs = close(this.latencyMs);
    for (const [field, column] of this.#numbers) this.#numbers.set(field, close(column));
    for (const column of this.#words.values()) column.codes = close(column.codes);
    return this;
  }

  /** A sealed table with these columns in place of its own. It shares all the others. */
  with(columns: Partial<Pick<CallTable, 'outcome' | 'latencyMs'>>): CallTable {
    const copy = Object.assign(new CallTable(0), this, columns);
    for (const [field, column] of this.#numbers) copy.#numbers.set(field, column);
    for (const [field, column] of this.#words) copy.#words.set(field, column);
    return copy;
  }

  /** An optional numeric or boolean field, NaN where a call lacks it; undefined when every call does. */
  numbers(field: keyof CallRecord): Float64Array | undefined {
    return this.#numbers.get(field);
  }

  /** An optional string field of one call. */
  word(field: keyof CallRecord, row: number): string | undefined {
    const column = this.#words.get(field);
    const code = column?.codes[row] ?? 0;
    return code === 0 ? undefined : column?.words[code - 1];
  }

  /** Every value that an optional string field takes. */
  words(field: keyof CallRecord): readonly string[] {
    return this.#words.get(field)?.words ?? [];
  }

  #putNumber(field: string, row: number, value: number): void {
    let column = this.#numbers.get(field);
    if (!column) {
      column = new Float64Array(this.#filled.length).fill(Number.NaN);
      this.#numbers.set(field, column);
    }
    column[row] = value;
  }

  #putWord(field: string, row: number, word: string): void {
    let column = this.#words.get(field);
    if (!column) {
      column = { codes: new Uint16Array(this.#filled.length), words: [], codeOf: new Map() };
      this.#words.set(field, column);
    }
    if (!column.codeOf.has(word) && column.words.length < MAX_WORDS) column.codeOf.set(word, column.words.push(word));
    column.codes[row] = column.codeOf.get(word) ?? 0;
  }
}
