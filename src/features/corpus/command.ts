import type { Command } from '../../product/feature.js';
import buff from './buff.js';
import extend from './extend.js';
import fetchBenchmark from './fetch.js';
import freeze from './freeze.js';
import importFiles from './import.js';
import inspect from './inspect.js';
import label from './label.js';
import rag from './rag.js';
import split from './split.js';

const SUBCOMMANDS = [inspect, importFiles, fetchBenchmark, label, split, freeze, extend, rag, buff];

const corpus: Command = (program, features) =>
  program.command('corpus', 'Prepare items: import, label, split, freeze and more', (inner) =>
    SUBCOMMANDS.reduce((declared, declare) => declare(declared, features), inner)
      .demandCommand(1, 'name one of inspect, import, fetch, label, split, freeze, extend, rag and buff')
      .recommendCommands()
      .example('$0 corpus inspect prompts.csv', 'See how a file is read'),
  );

export default corpus;
