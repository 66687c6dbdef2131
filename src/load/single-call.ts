import { setTimeout as sleep } from 'node:timers/promises';
import { Call, type Step, UNSCORED } from './call.js';
import { systemClock } from './clock.js';
import type { Transport } from './transport.js';

async function takeStep(call: Call, step: Step, transport: Transport, signal?: AbortSignal): Promise<void> {
  let giveUp = (): void => {};
  const endedAt = await new Promise<number>((resolve) => {
    const now = systemClock.now();
    const cancel = systemClock.after(signal?.aborted ? 0 : Math.max(0, call.deadlineAt - now), () => giveUp());
    giveUp = () => {
      cancel();
      resolve(call.deadlineAt);
    };
    signal?.addEventListener('abort', giveUp);
    call.delayed(now, 0);
    call.send(step, transport, (_, at) => resolve(at));
  });
  giveUp();
  signal?.removeEventListener('abort', giveUp);
  call.endStep(endedAt);
  if (call.needsDecompressing) await call.decompress();
}

/** Makes one call now, outside any schedule. An aborted call ends as timed out. */
export async function singleCall(
  transport: Transport,
  first: Step,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Call> {
  let call = new Call(UNSCORED, 0, systemClock.now(), timeoutMs);
  await takeStep(call, first, transport, signal);
  for (let step = call.nextStep(); step; step = call.nextStep()) {
    call = call.carryOn(step);
    const pauseMs = call.dueAt - systemClock.now();
    if (pauseMs > 0) await sleep(pauseMs, null, { signal }).catch(() => {});
    if (signal?.aborted) call.endStep(call.deadlineAt);
    else await takeStep(call, step, transport, signal);
  }
  return call;
}
