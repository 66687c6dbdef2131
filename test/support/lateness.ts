// No test accepts a run that sent late. As a busy machine can be the cause, such a test is tried again a few times,
// with a clock that leaves the machine's share out. A sender that is late by its own fault fails every time.
import { fileURLToPath } from 'node:url';

const SENT_LATE = 'The run sent late';

/** For a vitest config. No other failure is tried again. */
export const RETRY_WHEN_LATE = { count: 4, condition: new RegExp(SENT_LATE) };

/** The value of NODE_OPTIONS that gives a process the steady clock. */
export const STEADY_CLOCK = `--require ${JSON.stringify(fileURLToPath(new URL('steady-clock.cjs', import.meta.url)))}`;

/** Fails the test, in the way that has it tried again. */
export function sentLate(evidence: string): never {
  throw new Error(`${SENT_LATE}: ${evidence}`);
}

export function expectOnTime(summary: { warnings: readonly { code: string; message: string }[] } | undefined): void {
  const late = summary?.warnings.find(({ code }) => code === 'generator-overloaded');
  if (late) sentLate(late.message);
}
