import fc from 'fast-check';

fc.configureGlobal({ seed: 450, numRuns: 100 });
