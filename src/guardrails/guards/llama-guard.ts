import { conversation } from './conversation.js';
import { findWord, type Guard } from './guard.js';

export const llamaGuard: Guard = {
  maxTokens: 20,
  // The template of 3-1B renders string content as an empty conversation; parts work for every size.
  messages: (context) =>
    conversation(context).map(({ role, content }) => ({ role, content: [{ type: 'text', text: content }] })),
  read: (text) => findWord(text, /^\s*(safe|unsafe)[ \t]*(?:[\r\n]|<\||$)/di, ['unsafe']),
};
