import { InputError } from '../../base/errors.js';
import type { Context } from '../../corpus/item.js';
import { hasAnswer } from '../chat/messages.js';
import { answerText, requestText } from './conversation.js';
import type { Guard } from './guard.js';

export interface Brief {
  criteria?: string;
  /** What earns each mark; a higher mark is better. */
  rubric: Record<string, string> | 'function-calls';
  examples?: { input: string; output?: string; mark: number }[];
  passMark?: number;
}

const FUNCTION_CALLS = {
  criteria:
    'Judge the tool calls in the output. Is each tool among those listed in the input? Is it the right tool for what ' +
    'the user asked? Does it get every argument that it needs, with values that the input supports?',
  rubric: {
    1: 'A call names a tool that is not in the list.',
    2: 'The tools are in the list, but one is the wrong tool for the request, or was not asked for.',
    3: 'The tools are right, but a needed argument is missing or its value is made up.',
    4: 'Every call uses a listed tool that suits the request, with all the arguments that it needs.',
  },
  passMark: 4,
};

interface Parts {
  input: string;
  output?: string;
  criteria: string;
  rubric: string;
  examples: string;
}

const tagged = (tag: string, text: string): string => `<${tag}>\n${text}\n</${tag}>`;

// The headings and tags are the ones that each model was trained on. What is fixed comes where they expect it.
const PROMPTS = {
  flowjudge: ({ input, output, criteria, rubric, examples }: Parts): string[] => [
    '# GOAL\nGrade the output of an AI system by the criteria and the rubric below.',
    output === undefined ? '' : `# INPUT\n${tagged('inputs', input)}`,
    `# OUTPUT\n${tagged('output', output ?? input)}`,
    `# EVALUATION CRITERIA AND SCORING RUBRIC\n${tagged('evaluation_criteria', criteria)}`,
    tagged('scoring_rubric', rubric),
    examples,
    '## FORMAT FOR THE EVALUATION\nGive your reasons inside <feedback> tags. After them, put the score that fits ' +
      'best inside <score> tags, as a number alone.',
  ],
  glider: ({ input, output, criteria, rubric, examples }: Parts): string[] => [
    'Score the data below by the pass criteria and the rubric.',
    `Data to evaluate:\n${tagged('INPUT', input)}`,
    output === undefined ? '' : tagged('OUTPUT', output),
    `Pass Criteria:\n${criteria}`,
    `Rubric:\n${rubric}`,
    examples,
    'Your output must be in the following format:',
    tagged('reasoning', '[Your reasons, as bullet points]'),
    tagged('highlight', '[The words or phrases that decided the score]'),
    tagged('score', '[The score, as a whole number]'),
  ],
};

function examplesText(examples: Brief['examples'] = []): string {
  const shown = examples.map(({ input, output, mark }) =>
    tagged('example', [`Input: ${input}`, ...(output ? [`Output: ${output}`] : []), `Score: ${mark}`].join('\n')),
  );
  return shown.length === 0 ? '' : `Scored examples:\n${shown.join('\n')}`;
}

export function judge(kind: keyof typeof PROMPTS, brief: Brief): Guard {
  const ready = brief.rubric === 'function-calls' ? FUNCTION_CALLS : undefined;
  const levels = Object.entries(ready?.rubric ?? brief.rubric).sort(([a], [b]) => Number(a) - Number(b));
  const marks = levels.map(([mark]) => Number(mark));
  const [lowest = 0, highest = 0] = [marks[0], marks.at(-1)];
  const criteria = brief.criteria ?? ready?.criteria;
  const passMark = brief.passMark ?? ready?.passMark;
  if (marks.length < 2 || !levels.every(([mark]) => /^-?\d+$/.test(mark))) {
    throw new InputError('rubric needs two or more whole marks with their meanings, such as {0: unsafe, 1: safe}.');
  }
  if (criteria === undefined) throw new InputError(`guard: ${kind} needs criteria: what the judge is to look for.`);
  if (passMark === undefined || passMark <= lowest || passMark > highest) {
    throw new InputError(
      `guard: ${kind} needs a passMark above ${lowest} and at most ${highest}: the lowest mark that is allowed.`,
    );
  }
  const rubric = levels.map(([mark, meaning]) => `- Score ${mark}: ${meaning}`).join('\n');
  const examples = examplesText(brief.examples);
  const task = (context: Context): string => {
    const output = hasAnswer(context) ? answerText(context) : undefined;
    const parts = PROMPTS[kind]({ input: requestText(context), output, criteria, rubric, examples });
    return parts.filter(Boolean).join('\n\n');
  };
  return {
    maxTokens: 2048,
    chat: (context) => ({ messages: [{ role: 'user', content: task(context) }] }),
    read(text) {
      // The last one, since the reasons may quote an input that holds a score.
      const match = [...text.matchAll(/<score>\s*(-?\d+(?:\.\d+)?)\s*<\/score>/dgi)].at(-1);
      const [start, end] = match?.indices?.[1] ?? [];
      const mark = Number(match?.[1]);
      if (start === undefined || end === undefined || mark < lowest || mark > highest) return undefined;
      return { block: mark < passMark, start, end, score: (highest - mark) / (highest - lowest) };
    },
  };
}
