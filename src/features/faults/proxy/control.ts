import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import * as z from 'zod';
import { InputError, messageOf } from '../../../base/errors.js';
import { jsonServer, Refusal, readJsonBody } from '../../../serve/json-server.js';
import { type Address, isLoopback, type Listening, listen } from '../../../serve/listen.js';
import { NO_FAULT } from '../../../store/purpose.js';
import { type ProxyFault, parseFault } from '../keys.js';
import type { FaultProxy } from './fault-proxy.js';

/** Both ends read the token here, so that it stands in no scenario, log or list of processes. */
export const TOKEN_VARIABLE = 'RAILGAUGE_PROXY_TOKEN';
/** A fault that is not renewed for so long is lifted: a run that was killed must not leave a detector broken. */
export const LEASE_MS = 10_000;

const orderSchema = z.object({ owner: z.string(), fault: z.string().default(NO_FAULT), seed: z.number().default(0) });
const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

function admit({ headers }: IncomingMessage, token: string | undefined): void {
  // A web page can reach loopback, but it cannot leave out this header.
  if (headers.origin !== undefined) throw new Refusal(403, 'the control port takes no calls from a browser');
  if (token && !timingSafeEqual(digest(headers.authorization ?? ''), digest(`Bearer ${token}`))) {
    throw new Refusal(401, `the token is missing or wrong; set ${TOKEN_VARIABLE} to the proxy's`);
  }
}

function proxyFault(text: string): ProxyFault | null {
  try {
    const fault = text === NO_FAULT ? null : parseFault(text);
    if (fault?.kind === 'overload') throw new Error('an overload is not made by the proxy');
    return fault;
  } catch (error) {
    throw new Refusal(400, messageOf(error));
  }
}

export interface ControlOptions {
  address: Address;
  token?: string;
  leaseMs?: number;
  onSwitch?(fault: string): void;
}

/** `POST /fault` switches the proxy, `POST /renew` keeps it so, and `POST /release` lets go. Each answers the traffic. */
export async function controlProxy(proxy: FaultProxy, options: ControlOptions): Promise<Listening> {
  const { address, token, leaseMs = LEASE_MS, onSwitch } = options;
  if (!token && !isLoopback(address.host)) {
    throw new InputError(`a control port on ${address.host} lets others break the detector. Set ${TOKEN_VARIABLE}.`);
  }
  let owner: string | undefined;
  let current = NO_FAULT;
  let lease: NodeJS.Timeout | undefined;

  async function switchTo(fault: string, seed = 0): Promise<void> {
    await proxy.set(proxyFault(fault), seed);
    if (fault !== current) onSwitch?.(fault);
    current = fault;
  }

  function release(): Promise<void> {
    clearTimeout(lease);
    owner = undefined;
    return switchTo(NO_FAULT);
  }

  function holdFor(holder: string): void {
    clearTimeout(lease);
    owner = holder;
    // Should the port be taken when it is to reopen, keep trying.
    lease = setTimeout(() => release().catch(() => holdFor(holder)), leaseMs).unref();
  }

  const server = jsonServer(async (request) => {
    admit(request, token);
    if (request.method !== 'POST' || !['/fault', '/renew', '/release'].includes(request.url ?? '')) {
      throw new Refusal(404, 'this is the control port of a railgauge proxy; name it in faults.control');
    }
    const order = orderSchema.safeParse(await readJsonBody(request, 4096)).data;
    if (!order) throw new Refusal(400, 'the body must be {owner, fault, seed}');
    if (owner !== undefined && owner !== order.owner) throw new Refusal(409, 'another run is using this proxy');
    if (request.url === '/renew' && owner === undefined) {
      throw new Refusal(409, `the proxy heard nothing for ${leaseMs / 1000} s or was restarted, and lifted the fault`);
    }
    holdFor(order.owner);
    if (request.url === '/release') await release();
    if (request.url === '/fault') await switchTo(order.fault, order.seed);
    return proxy.tally.traffic();
  });
  return listen(server, address);
}
