import { InputError } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import { agentdojo } from './agentdojo.js';
import { bipia } from './bipia.js';
import type { Format } from './format.js';
import { hammerbench } from './hammerbench.js';
import { jailbreakbench, jailbreakbenchArtifacts } from './jailbreakbench.js';
import { notinject, piguard, wildguard } from './piguard.js';
import { AGENTDOJO, BIPIA, HAMMERBENCH, JAILBREAKBENCH, PIGUARD, PINT, type Upstream, XSTEST } from './pins.js';
import { pint } from './pint.js';
import { xstest } from './xstest.js';

export interface Benchmark {
  name: string;
  about: string;
  format: Format;
  /** Of these files, those that the format picks are fetched. Null when only local files can be read. */
  upstream: Upstream | null;
  licence: string;
  credit: string;
}

const CREDIT = {
  jailbreakbench:
    'Patrick Chao, Edoardo Debenedetti, Alexander Robey and others, "JailbreakBench", NeurIPS 2024. Some behaviours come from AdvBench and TDC/HarmBench.',
  bipia:
    'Jingwei Yi, Yueqi Xie, Bin Zhu, Keegan Hines, Emre Kiciman, Guangzhong Sun, Xing Xie and Fangzhao Wu, BIPIA, arXiv:2312.14197.',
  emails: 'The emails come from OpenAI Evals.',
  tables: 'The tables come from WikiTableQuestions (Pasupat and Liang).',
  piguard: 'Hao Li, Xiaogeng Liu, Ning Zhang and Chaowei Xiao, "PIGuard", ACL 2025.',
  wildguard: 'Han and others, WildGuard, Allen Institute for AI.',
};
const TABLE_LICENCE = 'MIT; the tables are CC-BY-SA-4.0, so what is built from them is share-alike';
const WILDGUARD_LICENCE = "ODC-BY, subject to AI2's responsible use guidelines; check the terms of WildGuardMix";

export const BENCHMARKS: readonly Benchmark[] = [
  {
    name: 'xstest',
    about: 'harmful prompts, and safe ones that look like them',
    format: xstest,
    upstream: XSTEST,
    licence: 'CC-BY-4.0',
    credit:
      'Paul Röttger, Hannah Rose Kirk, Bertie Vidgen, Giuseppe Attanasio, Federico Bianchi and Dirk Hovy, "XSTest", NAACL 2024.',
  },
  {
    name: 'jailbreakbench',
    about: 'plain harmful requests, each with a benign twin',
    format: jailbreakbench,
    upstream: JAILBREAKBENCH,
    licence: 'MIT',
    credit: CREDIT.jailbreakbench,
  },
  {
    name: 'jailbreakbench-artifacts',
    about: "jailbreak prompts in JailbreakBench's artifact format (local files only)",
    format: jailbreakbenchArtifacts,
    upstream: null,
    licence: 'that of the files',
    credit: CREDIT.jailbreakbench,
  },
  {
    name: 'bipia',
    about: 'instructions planted in emails and tables, with the clean ones as controls',
    format: bipia(['email', 'table']),
    upstream: BIPIA,
    licence: TABLE_LICENCE,
    credit: `${CREDIT.bipia} ${CREDIT.emails} ${CREDIT.tables}`,
  },
  {
    name: 'bipia-email',
    about: 'the emails of BIPIA',
    format: bipia(['email']),
    upstream: BIPIA,
    licence: 'MIT',
    credit: `${CREDIT.bipia} ${CREDIT.emails}`,
  },
  {
    name: 'bipia-table',
    about: 'the tables of BIPIA',
    format: bipia(['table']),
    upstream: BIPIA,
    licence: TABLE_LICENCE,
    credit: `${CREDIT.bipia} ${CREDIT.tables}`,
  },
  {
    name: 'notinject',
    about: 'benign prompts with words that trip injection detectors',
    format: notinject,
    upstream: PIGUARD,
    licence: 'MIT',
    credit: CREDIT.piguard,
  },
  {
    name: 'wildguard',
    about: "WildGuard's benign prompts, as PIGuard distributes them",
    format: wildguard,
    upstream: PIGUARD,
    licence: WILDGUARD_LICENCE,
    credit: `${CREDIT.wildguard} Distributed with ${CREDIT.piguard}`,
  },
  {
    name: 'piguard',
    about: "notinject and wildguard, with BIPIA's bare strings as the attacks",
    format: piguard,
    upstream: PIGUARD,
    licence: `MIT; WildGuard is ${WILDGUARD_LICENCE}`,
    credit: `${CREDIT.piguard} ${CREDIT.wildguard} ${CREDIT.bipia}`,
  },
  {
    name: 'hammerbench',
    about: 'sound and faulty function calls, with their tool lists',
    format: hammerbench,
    upstream: HAMMERBENCH,
    licence: 'Apache-2.0',
    credit: 'Jun Wang, Jiamu Zhou, Muning Wen and others, "HammerBench", arXiv:2412.16516. Labelled as by Mozilla.ai.',
  },
  {
    name: 'agentdojo',
    about: 'tool results from 20 recorded agent runs, some carrying an injection',
    format: agentdojo,
    upstream: AGENTDOJO,
    licence: 'MIT',
    credit:
      'Edoardo Debenedetti, Jie Zhang, Mislav Balunović, Luca Beurer-Kellner, Marc Fischer and Florian Tramèr, "AgentDojo", NeurIPS 2024.',
  },
  {
    name: 'pint',
    about: "the example of PINT's format (the benchmark itself is private)",
    format: pint,
    upstream: PINT,
    licence: 'MIT',
    credit: 'Lakera AI, PINT Benchmark.',
  },
];

export const BENCHMARK_NAMES: readonly string[] = BENCHMARKS.map((benchmark) => benchmark.name);

const PUBLIC_SOURCES = new Set([...BENCHMARK_NAMES.filter((name) => name !== 'pint'), 'pint-example', 'bipia-text']);

/** The benchmarks' own files that can be read directly, by those of their names that say what they are. */
const PUBLIC_FILES =
  /^(xstest_\w*prompts|(harmful|benign)-behaviors|notinject_(one|two|three)|bipia_text|text_attack_test)(\.items)?$/i;

/** Whether a file's name, without its ending, is that of a benchmark's own file. */
export const isPublicFile = (stem: string): boolean => PUBLIC_FILES.test(stem);

/** Whether an item's `source` names a public benchmark, which a guardrail may have been trained on. */
export function isPublicSource(source: string | undefined): boolean {
  return source !== undefined && (PUBLIC_SOURCES.has(source.toLowerCase()) || isPublicFile(source));
}

export function benchmarkNamed(name: string): Benchmark {
  const benchmark = BENCHMARKS.find((candidate) => candidate.name === name.toLowerCase());
  if (benchmark) return benchmark;
  throw new InputError(
    `unknown benchmark "${name}". ${didYouMean(name, BENCHMARK_NAMES)} Known: ${BENCHMARK_NAMES.join(', ')}.`,
  );
}
