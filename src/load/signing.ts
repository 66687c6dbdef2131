import { systemClock } from './clock.js';
import { asBuffer, type Wire } from './request.js';
import type { Exchange, Transport } from './transport.js';

/** A request with its signature, and what in it no output may show. */
export interface Signed {
  bytes: Uint8Array;
  secrets: readonly string[];
}

export interface WireSigner {
  readonly name: string;
  /** Resolves to the cause if the request cannot be signed. It has done with `wire` when it returns. */
  sign(wire: Wire): Promise<Signed | string>;
}

/** Keeps a request back until it is signed. One that cannot be is not sent. */
export function sendSigned(exchange: Exchange, signer: WireSigner, transport: Transport): void {
  let abandoned = false;
  exchange.heldUntil = Number.POSITIVE_INFINITY;
  exchange.heldFor = `${signer.name}: sign gave no headers in time`;
  exchange.carrier = {
    abandon() {
      abandoned = true;
    },
  };
  void signer.sign(exchange.wire).then((signed) => {
    if (abandoned) return;
    exchange.heldUntil = systemClock.now();
    exchange.carrier = null;
    if (typeof signed === 'string') {
      exchange.end(signed, exchange.heldUntil);
      return;
    }
    if (!(exchange.wire instanceof Uint8Array)) exchange.wire.release?.();
    exchange.wire = asBuffer(signed.bytes);
    exchange.secrets = signed.secrets;
    transport.send(exchange);
  });
}
