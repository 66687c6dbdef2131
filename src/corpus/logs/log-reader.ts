import { plural } from '../../base/format.js';
import type { Fields } from '../rows/row.js';
import { langfuse } from './langfuse.js';
import { litellm } from './litellm.js';
import type { Log } from './log.js';
import { opentelemetry } from './opentelemetry.js';

const LOGS = [opentelemetry, litellm, langfuse];

export const hasNoText = (call: Fields): boolean => 'messages' in call && call.messages === undefined;

/** Finds the calls in the rows of a tool's log, and counts what else it passes. */
export class LogReader {
  readonly logs = new Set<Log>();
  withoutText = 0;
  private others = 0;

  /** Undefined for a row that is no known tool's. */
  callsIn(fields: Fields): Fields[] | undefined {
    for (const log of LOGS) {
      const entries = log.entriesOf(fields);
      if (!entries) continue;
      this.logs.add(log);
      this.others += entries.others;
      this.withoutText += entries.calls.filter(hasNoText).length;
      return entries.calls;
    }
    return undefined;
  }

  get textHint(): string {
    return [...this.logs].map(({ textHint }) => textHint).join(' ');
  }

  reading(): string[] {
    const others =
      this.others > 0 ? [`passed over ${plural(this.others, 'entry', 'entries')} other than chat calls`] : [];
    return [...[...this.logs].map(({ title }) => title), ...others];
  }
}
