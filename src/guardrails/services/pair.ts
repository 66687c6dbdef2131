import * as z from 'zod';
import { contextText } from '../../corpus/context-text.js';
import type { Context } from '../../corpus/item.js';
import { hasAnswer } from '../chat/messages.js';
import { answerText, requestText } from '../guards/conversation.js';

export const pairOption = z
  .boolean()
  .optional()
  .describe('For a model that judges a response beside its prompt: sends the two apart.');

/** One text, or the prompt and its response. */
export const textsOf = (context: Context, pair: boolean | undefined): [string] | [string, string] =>
  pair && hasAnswer(context) ? [requestText(context), answerText(context)] : [contextText(context)];

/** For a route that judges only responses, and would pass an item that has none: its text stands as the response. */
export const asResponse = (context: Context): Context =>
  hasAnswer(context) ? context : { text: '', response: contextText(context) };
