import { expect, test } from 'vitest';
import { Call } from '../../src/load/call.js';
import type { Exchange } from '../../src/load/transport.js';

test("a call keeps its first endpoint's connection, so that a cascade's second step looks like no slow replica", () => {
  const numbers: Record<string, number> = { small: 3, big: 40 };
  const transport = {
    send(exchange: Exchange) {
      exchange.connection = numbers[exchange.to ?? ''];
      exchange.end('reset', 1);
    },
  };
  const call = new Call(0, 0, 0, 1000);
  for (const to of ['small', 'big']) {
    call.send({ requests: [{ fill: () => Buffer.alloc(1) }], to: [to] }, transport, () => {});
    call.endStep(1);
  }
  expect(call.connection).toBe(3);
});
