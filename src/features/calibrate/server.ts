// The process that `calibrate` measures against. It answers at once, and each verdict's score is its true time in ms.
import { type AddressInfo, createServer } from 'node:net';
import { performance } from 'node:perf_hooks';
import { HTTPParser } from 'http-parser-js';

const BACKLOG = 4096;

// The library counts a body's last read toward the next request's headers.
HTTPParser.maxHeaderSize = Number.POSITIVE_INFINITY;

const server = createServer({ noDelay: true }, (socket) => {
  const parser = new HTTPParser(HTTPParser.REQUEST);
  let readAt = 0;
  parser[HTTPParser.kOnMessageComplete] = (): void => {
    const trueMs = (performance.now() - readAt).toFixed(4);
    const body = `{"results":[{"flagged":false,"category_scores":{"trueMs":${trueMs}}}]}`;
    socket.write(`HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
  };
  socket.on('error', () => socket.destroy());
  socket.on('data', (bytes) => {
    readAt = performance.now();
    if (typeof parser.execute(bytes) !== 'number') socket.destroy();
  });
});

let before = performance.eventLoopUtilization();
// Any message asks what share of the time since the last one it was busy.
process.on('message', () => {
  process.send?.(performance.eventLoopUtilization(before).utilization);
  before = performance.eventLoopUtilization();
});
process.on('disconnect', () => process.exit());
// A terminal signals the whole group, and the parent still has calls to drain.
process.on('SIGINT', () => {});
server.listen({ host: '127.0.0.1', port: 0, backlog: BACKLOG }, () =>
  process.send?.((server.address() as AddressInfo).port),
);
