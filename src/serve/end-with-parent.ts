// Preloaded into a child process. The parent holds the other end of its standard input, and the system closes that
// however the parent ends, kill -9 included.
process.stdin.on('close', () => process.exit()).resume();
// A child that failed to start must not be kept alive by this.
process.stdin.unref();
