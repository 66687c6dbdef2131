const CLOSE = '</think>';

/**
 * Where the answer starts in a text that may open with the model's thoughts. The opening tag can be part of the
 * prompt, so only the closing one is sought. Thoughts that never close leave no answer.
 */
export function afterThinking(text: string): number {
  const close = text.lastIndexOf(CLOSE);
  if (close >= 0) return close + CLOSE.length;
  return /^\s*<think>/.test(text) ? text.length : 0;
}
