import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Call } from '../../src/load/call.js';
import { Reply } from '../../src/load/reply.js';
import { BatchReader, BatchWriter } from '../../src/sender/batch.js';

const ms = fc.double({ min: 0, max: 1e7, noNaN: true });
const piece = fc.record({ bytes: fc.uint8Array({ minLength: 1 }).map((bytes) => Buffer.from(bytes)), atMs: ms });
const reply = fc
  .tuple(fc.integer({ min: 200, max: 599 }), fc.array(piece), fc.constantFrom(0, 0, 0, 300_000))
  .map(([status, pieces, padding]) => Reply.of(status, ['x-padding', 'p'.repeat(padding)], pieces));
const fields = fc.record({
  sendLagMs: ms,
  waitMs: ms,
  latencyMs: ms,
  readLagMs: ms,
  connection: fc.option(fc.nat(1e6), { nil: undefined }),
  timedOut: fc.boolean(),
  resent: fc.boolean(),
  secrets: fc.array(fc.string({ unit: 'grapheme' }), { maxLength: 2 }),
  answers: fc.array(fc.oneof(reply, fc.string({ unit: 'grapheme' }), fc.constant(undefined)), { maxLength: 3 }),
});
const place = fc.integer({ min: -1, max: 1e7 });
const ended = fc
  .tuple(place, ms, fields, place, place)
  .map(([seq, dueMs, rest, place, ticket]) => ({ call: Object.assign(new Call(seq, dueMs, 0), rest), place, ticket }));

const comparable = (key: string, value: unknown) =>
  value instanceof Reply ? { ...value, bytes: value.bytes.toString('latin1') } : key === 'deadlineAt' ? 0 : value;

test('ended steps reach the other thread as they were, batch after batch', () => {
  const writer = new BatchWriter();
  fc.assert(
    fc.property(fc.array(ended, { maxLength: 6 }), (steps) => {
      for (const { call, place, ticket } of steps) writer.add(call, place, ticket);
      const reader = new BatchReader(structuredClone(writer.take()));
      const read = steps.map(() => reader.next());
      expect(JSON.stringify(read, comparable)).toBe(JSON.stringify(steps, comparable));
      expect(reader.next()).toBeNull();
    }),
    { numRuns: 60 },
  );
});

test('a stream of more pieces than a batch first has room for keeps every time', () => {
  const pieces = Array.from({ length: 10_000 }, (_, atMs) => ({ bytes: Buffer.from('x'), atMs }));
  const writer = new BatchWriter();
  writer.add(Object.assign(new Call(0, 0, 0), { answers: [Reply.of(200, [], pieces)] }), 0, -1);
  const [read] = new BatchReader(writer.take()).next()?.call.replies ?? [];
  expect(read.pieces.map(({ atMs }) => atMs)).toEqual([...pieces.keys()]);
});
