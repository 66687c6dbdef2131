import { Call, UNSCORED } from './call.js';
import { systemClock } from './clock.js';
import type { Wire } from './request.js';
import type { Transport } from './transport.js';

/** Makes one call now, outside any schedule. An aborted call ends as timed out. */
export async function singleCall(
  transport: Transport,
  wires: readonly Wire[],
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Call> {
  const call = new Call(UNSCORED, 0, systemClock.now());
  let giveUp = (): void => {};
  const endedAt = await new Promise<number | null>((resolve) => {
    const cancel = systemClock.after(signal?.aborted ? 0 : timeoutMs, () => resolve(null));
    giveUp = () => {
      cancel();
      resolve(null);
    };
    signal?.addEventListener('abort', giveUp);
    call.send(wires, transport, (_, at) => resolve(at));
  });
  giveUp();
  signal?.removeEventListener('abort', giveUp);
  call.close();
  call.timedOut = endedAt === null;
  call.latencyMs = endedAt === null ? timeoutMs : endedAt - call.dueAt;
  if (call.needsDecompressing) await call.decompress();
  return call;
}
