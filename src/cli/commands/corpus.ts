import type { Command } from '../command.js';
import buff from '../corpus/buff.js';
import fetchBenchmark from '../corpus/fetch.js';
import freeze from '../corpus/freeze.js';
import importFiles from '../corpus/import.js';
import inspect from '../corpus/inspect.js';
import rag from '../corpus/rag.js';
import split from '../corpus/split.js';

const SUBCOMMANDS = [inspect, importFiles, fetchBenchmark, split, freeze, rag, buff];

const corpus: Command = (program) =>
  program.command('corpus', 'Prepare items: inspect, import, fetch, split, freeze, rag, buff', (inner) =>
    SUBCOMMANDS.reduce((declared, declare) => declare(declared), inner)
      .demandCommand(1, 'name one of inspect, import, fetch, split, freeze, rag and buff')
      .recommendCommands()
      .example('$0 corpus inspect prompts.csv', ''),
  );

export default corpus;
