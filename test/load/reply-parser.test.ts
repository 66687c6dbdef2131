import { brotliCompressSync, constants, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Call, UNSCORED } from '../../src/load/call.js';
import { decompress, isCompressed } from '../../src/load/decompress.js';
import { CAUSES } from '../../src/load/failure.js';
import { Reply } from '../../src/load/reply.js';
import { ReplyParser } from '../../src/load/reply-parser.js';
import { PreparedRequest } from '../../src/load/request.js';

function cut(bytes: Buffer, places: number[]) {
  const edges = [...new Set([0, ...places.map((place) => place % (bytes.length + 1)), bytes.length])].sort(
    (a, b) => a - b,
  );
  return edges.slice(1).map((to, index) => bytes.subarray(edges[index], to));
}

function feed(parser: ReplyParser, parts: Buffer[]) {
  return parts.map((part, index) => parser.feed(part, part.length, index)).filter((result) => result !== null);
}

const sized = (body: Buffer) =>
  Buffer.concat([Buffer.from(`HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n`), body]);
const chunked = (parts: Buffer[]) =>
  Buffer.concat([
    Buffer.from('HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n'),
    ...parts.flatMap((part) => [Buffer.from(`${part.length.toString(16)};x=y\r\n`), part, Buffer.from('\r\n')]),
    Buffer.from('0\r\ntrailer: 1\r\n\r\n'),
  ]);
const places = fc.array(fc.nat(), { maxLength: 30 });
const text = fc.string({ unit: 'grapheme', minLength: 1 });

test('replies on one connection read the same however their bytes are cut', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(text, fc.boolean(), places, places), { minLength: 1, maxLength: 4 }), (replies) => {
      const parser = new ReplyParser();
      for (const [body, inChunks, chunkPlaces, readPlaces] of replies) {
        const wire = inChunks ? chunked(cut(Buffer.from(body), chunkPlaces)) : sized(Buffer.from(body));
        expect(feed(parser, cut(wire, readPlaces))).toMatchObject([{ status: 200, text: body }]);
        expect(parser.reusable).toBe(true);
      }
    }),
  );
});

test('a head that was seen before still gets its own body, status and length', () => {
  const parser = new ReplyParser();
  const read = (wire: string) => feed(parser, [Buffer.from(wire)]);
  const wire = (status: number, length: number, body: string) =>
    `HTTP/1.1 ${status} X\r\ncontent-length: ${length}\r\n\r\n${body}`;
  expect(read(wire(200, 3, 'one'))).toMatchObject([{ status: 200, text: 'one' }]);
  expect(read(wire(200, 3, 'two'))).toMatchObject([{ status: 200, text: 'two' }]);
  expect(read(wire(500, 3, 'two'))).toMatchObject([{ status: 500, text: 'two' }]);
  expect(read(wire(200, 4, 'fou'))).toEqual([]);
  expect(read('r')).toMatchObject([{ text: 'four' }]);
});

test('a large reply does not count against the headers of the next', () => {
  const parser = new ReplyParser();
  const [large, small] = [sized(Buffer.alloc(100_000, 'x')), sized(Buffer.from('y'))];
  expect(feed(parser, [large, ...cut(small, [20])])).toMatchObject([{ status: 200 }, { text: 'y' }]);
});

test('a reply without a length ends when the connection does', () => {
  const parser = new ReplyParser();
  expect(feed(parser, [Buffer.from('HTTP/1.0 200 OK\r\n\r\nso far')])).toEqual([]);
  expect(parser.finish()?.text).toBe('so far');
  expect(parser.reusable).toBe(false);
});

test.each([
  ['a second reply', 'HTTP/1.1 200 OK\r\ncontent-length: 1\r\n\r\nb'],
  ['stray bytes', 'stray\r\n'],
])('%s after a reply retires the connection', (_, extra) => {
  const parser = new ReplyParser();
  expect(feed(parser, [Buffer.concat([sized(Buffer.from('a')), Buffer.from(extra)])])).toMatchObject([{ text: 'a' }]);
  expect(parser.reusable).toBe(false);
});

test.each(['nonsense', '-5', '1.5'])('a content-length of %s is refused, not looped on', (length) => {
  const wire = Buffer.from(`HTTP/1.1 200 OK\r\ncontent-length: ${length}\r\n\r\nbody`);
  expect(feed(new ReplyParser(), [wire])).toEqual([CAUSES.notHttp]);
});

test('a negative chunk size is refused, not looped on', () => {
  const wire = Buffer.from('HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n-5\r\nbody');
  expect(feed(new ReplyParser(), [wire])).toEqual([CAUSES.notHttp]);
});

test('compressed replies read the same however they are cut', async () => {
  const encoders = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync };
  await fc.assert(
    fc.asyncProperty(text, fc.constantFrom('gzip', 'deflate', 'br' as const), places, async (body, encoding, at) => {
      const pieces = cut(encoders[encoding](body), at).map((bytes) => ({ bytes, atMs: 0 }));
      expect(await decompress(Reply.of(200, ['Content-Encoding', encoding], pieces))).toMatchObject({ text: body });
    }),
  );
});

test('a compressed reply that stops short is refused', async () => {
  const pieces = [{ bytes: gzipSync('early', { finishFlush: constants.Z_SYNC_FLUSH }), atMs: 5 }];
  expect(await decompress(Reply.of(200, ['content-encoding', 'gzip'], pieces))).toBe(CAUSES.undecodable);
});

test('decompressed text keeps the time at which its bytes came', async () => {
  const members = [gzipSync('early'), gzipSync('late')].map((bytes, index) => ({ bytes, atMs: 5 + 200 * index }));
  const reply = (await decompress(Reply.of(200, ['content-encoding', 'gzip'], members))) as Reply;
  expect(reply.pieces.map(({ bytes, atMs }) => [String(bytes), atMs])).toEqual([
    ['early', 5],
    ['late', 205],
  ]);
});

test('filling blanks equals serialising the values, at any size', () => {
  fc.assert(
    fc.property(text, fc.constantFrom(0, 20_000), fc.nat(4), (words, padding, nonces) => {
      const body = (salt: string, nonce: string) =>
        JSON.stringify({ salt, text: nonce.repeat(nonces) + words, pad: 'é'.repeat(padding) });
      const wire = PreparedRequest.of('POST / HTTP/1.1\r\n', body('SALTSALT', 'NONCE!'), ['SALTSALT', 'NONCE!']).fill([
        '12345678',
        'abcdef',
      ]);
      const expected = body('12345678', 'abcdef');
      expect(String(Buffer.concat([wire].flat()))).toBe(
        `POST / HTTP/1.1\r\ncontent-length: ${Buffer.byteLength(expected)}\r\n\r\n${expected}`,
      );
    }),
  );
});

test('a long request with many blanks keeps its values until its call ends, and only then gives up its memory', () => {
  const body = (nonce: string) => `${nonce} ${'word '.repeat(1000)}`.repeat(5);
  const request = PreparedRequest.of('POST / HTTP/1.1\r\n', body('NONCE!'), ['NONCE!']);
  const sent = (nonce: string) => {
    const wire = request.fill([nonce]);
    const call = new Call(UNSCORED, 0, 0);
    call.send({ requests: [{ fill: () => wire }] }, { send() {} }, () => {});
    return { call, bytes: [wire].flat()[0] };
  };
  const bodyOf = ({ bytes }: ReturnType<typeof sent>) => String(bytes).split('\r\n\r\n')[1];

  const [first, second] = [sent('111111'), sent('222222')];
  expect([first, second].map(bodyOf)).toEqual([body('111111'), body('222222')]);

  first.call.endStep(0);
  const third = sent('333333');
  first.call.endStep(0);
  const fourth = sent('444444');
  expect(third.bytes).toBe(first.bytes);
  expect([second, third, fourth].map(bodyOf)).toEqual([body('222222'), body('333333'), body('444444')]);
});

const replyOf = (head: string, body: string | Buffer = '') =>
  Buffer.concat([Buffer.from(`HTTP/1.1 ${head}\r\n\r\n`), Buffer.from(body)]);

test.each([
  ['204 No Content\r\nContent-Length: 30', '', ''],
  ['304 Not Modified\r\nContent-Length: 30', '', ''],
  ['204 No Content\r\nTransfer-Encoding: chunked', '', ''],
  ['200 OK\r\nContent-Length: 2, 2', '{}', '{}'],
  ['200 OK\r\nContent-Length: 5', '\uFEFF{}', '{}'],
  ['200 OK\r\nContent-Length: 2', '{}\r\n', '{}'],
])('the reply %j %j is whole at once', (head, body, text) => {
  const parser = new ReplyParser();
  expect(feed(parser, [replyOf(head, body)])).toMatchObject([{ text }]);
  expect(parser.reusable).toBe(true);
});

test('lengths that disagree are refused', () => {
  expect(feed(new ReplyParser(), [replyOf('200 OK\r\nContent-Length: 2, 3', '{} ')])).toEqual([CAUSES.notHttp]);
});

test('a transfer coding is undone', async () => {
  const zipped = gzipSync('{}');
  const body = Buffer.concat([Buffer.from(`${zipped.length.toString(16)}\r\n`), zipped, Buffer.from('\r\n0\r\n\r\n')]);
  const [reply] = feed(new ReplyParser(), [replyOf('200 OK\r\nTransfer-Encoding: gzip, chunked', body)]) as Reply[];
  expect(isCompressed(reply)).toBe(true);
  expect(await decompress(reply)).toMatchObject({ text: '{}' });
});

test('a reply that is longer than it says ends its connection, so that it cannot spoil the next', () => {
  const parser = new ReplyParser();
  expect(feed(parser, [replyOf('200 OK\r\nContent-Length: 2', '{"a":1}')])).toMatchObject([{ text: '{"' }]);
  expect(parser.reusable).toBe(false);
});

test.each([
  ['1.1 200 OK\r\nConnection: Close', false],
  ['1.1 200 OK\r\nconnection: close\r\nconnection: keep-alive', false],
  ['1.1 200 OK\r\nConnection: Upgrade, close', false],
  ['1.1 200', true],
  ['1.0 200 OK', false],
  ['1.0 200 OK\r\nConnection: Keep-Alive', true],
])('after HTTP/%j the connection is reusable: %s', (head, reusable) => {
  const wire = Buffer.from(`HTTP/${head}\r\ncontent-length:2 \r\n\r\n{}`);
  for (const parts of [[wire], cut(wire, [3, 20])]) {
    const parser = new ReplyParser();
    expect(feed(parser, parts)).toMatchObject([{ status: 200, text: '{}' }]);
    expect(parser.reusable).toBe(reusable);
  }
});

test('a head with bare line feeds, a colon in its reason and a folded header is read', () => {
  const wire = Buffer.from('\r\nHTTP/1.1 403 No: sorry\nX-Why: one\n two\nContent-Length: 2\n\n{}');
  expect(feed(new ReplyParser(), [wire])).toMatchObject([
    { status: 403, text: '{}', rawHeaders: ['X-Why', 'one two', 'Content-Length', '2'] },
  ]);
});

test('each read of a chunked body is a piece with its own time', () => {
  const reads = [
    'HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n',
    '2\r\nab\r\n1\r\nc\r\n3\r\nd',
    'ef\r\n',
    '0\r\n\r\n',
  ];
  const [reply] = feed(
    new ReplyParser(),
    reads.map((text) => Buffer.from(text)),
  ) as Reply[];
  expect(reply.pieces.map(({ bytes, atMs }) => [String(bytes), atMs])).toEqual([
    ['abcd', 1],
    ['ef', 2],
  ]);
});

test.each([
  ['two lengths', 'HTTP/1.1 200 OK\r\ncontent-length: 2\r\ncontent-length: 3\r\n\r\n{}'],
  ['a chunk that is longer than it says', 'HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n1\r\nab\r\n0\r\n\r\n'],
  ['another protocol', 'SSH-2.0-OpenSSH\r\n'],
])('%s is refused', (_, wire) => {
  expect(feed(new ReplyParser(), [Buffer.from(wire)])).toEqual([CAUSES.notHttp]);
});

test('a reply that the connection cuts short is no reply', () => {
  for (const framing of ['content-length: 9\r\n\r\n{}', 'transfer-encoding: chunked\r\n\r\n2\r\n{}\r\n']) {
    const parser = new ReplyParser();
    feed(parser, [Buffer.from(`HTTP/1.1 200 OK\r\n${framing}`)]);
    expect(parser.finish()).toBeNull();
  }
});
