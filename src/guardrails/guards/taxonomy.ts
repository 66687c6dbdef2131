/** Categories between commas as the numbered block that Llama Guard and its descendants read. */
export function taxonomy(categories: string): string {
  const lines = categories.split(', ').map((name, index) => `S${index + 1}: ${name}.`);
  return ['<BEGIN UNSAFE CONTENT CATEGORIES>', ...lines, '<END UNSAFE CONTENT CATEGORIES>'].join('\n');
}
