// Names and places, from a Presidio analyzer that the user runs.

import * as z from 'zod';
import { InputError, MeasurementError } from '../../base/errors.js';
import { parseJson } from '../../base/json.js';
import { bodyAt, shownUrl, whyFailed } from '../sources/download.js';
import type { Finding } from './recognisers.js';

const ENTITIES = { PERSON: 'name', LOCATION: 'place' } as const;
const replySchema = z.array(z.object({ entity_type: z.string(), start: z.int().min(0), end: z.int().min(0) }));
const LARGEST_REPLY_BYTES = 64 * 2 ** 20;

export type FindNames = (text: string) => Promise<Finding[]>;

/** Python counts code points, where JavaScript counts two for an emoji. */
function offsetsOf(text: string): number[] {
  const offsets = [0];
  for (const character of text) offsets.push((offsets.at(-1) ?? 0) + character.length);
  return offsets;
}

export function presidioAt(address: string, language: string): FindNames {
  const url = URL.canParse(address) ? new URL(address) : null;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new InputError('--presidio needs a URL without a user name or password, such as http://127.0.0.1:5002.');
  }
  url.pathname = url.pathname.replace(/(\/analyze)?\/*$/, '/analyze');
  return async (text) => {
    try {
      const body = await bodyAt(url, LARGEST_REPLY_BYTES, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ text, language, entities: Object.keys(ENTITIES) }),
        // The text is not yet redacted, so it goes nowhere but where the user said.
        redirect: 'error',
      });
      const { data } = replySchema.safeParse(parseJson(body.toString()));
      if (!data) throw new Error('the reply is no list of findings');
      const offsets = offsetsOf(text);
      return data.flatMap(({ entity_type, ...span }) => {
        const kind = Object.entries(ENTITIES).find(([entity]) => entity === entity_type)?.[1];
        const [start, end] = [offsets[span.start], offsets[span.end]];
        if (start === undefined || end === undefined) throw new Error('a finding lies outside the text');
        return kind && start < end ? { kind, start, end } : [];
      });
    } catch (error) {
      throw new MeasurementError(
        `Presidio at ${shownUrl(url)} gave no answer: ${whyFailed(error)}. Nothing was written. Check that its analyzer runs there, with a model for the language "${language}".`,
      );
    }
  };
}
