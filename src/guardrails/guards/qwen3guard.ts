import { conversation } from './conversation.js';
import { findAnswer, type Guard } from './guard.js';

export function qwen3Guard(controversial: 'block' | 'allow' = 'block'): Guard {
  const answers = { block: ['unsafe'], allow: ['safe'] };
  answers[controversial].push('controversial');
  return {
    maxTokens: 128,
    chat: (context) => ({ messages: conversation(context) }),
    answers,
    read: (text) => findAnswer(text, /^\s*Safety:\s*(\w+)/di, answers),
  };
}
