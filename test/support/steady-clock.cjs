// Preloaded into the command, this stops its clock while Linux keeps it waiting for a core. Lateness that is the
// sender's own, from working or sleeping too long, still shows. Latencies can read short, so hold none to a minimum.
const { existsSync, openSync, readSync } = require('node:fs');

const STATS = '/proc/thread-self/schedstat';

if (existsSync(STATS)) {
  const file = openSync(STATS, 'r');
  const line = Buffer.alloc(80);
  const waitedMs = () => Number(line.latin1Slice(0, readSync(file, line, 0, line.length, 0)).split(' ')[1]) / 1e6;
  const realNow = performance.now.bind(performance);
  let last = 0;
  performance.now = () => {
    for (;;) {
      const [waited, now] = [waitedMs(), realNow()];
      // Otherwise the core was lost between the two readings.
      if (waited === waitedMs()) {
        last = Math.max(last, now - waited);
        return last;
      }
    }
  };
}
