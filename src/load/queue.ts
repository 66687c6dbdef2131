/** First in, first out, in constant time at any length, which `Array.shift` is not. */
export class Queue<Entry> {
  #entries: (Entry | undefined)[] = [];
  #head = 0;

  get first(): Entry | undefined {
    return this.#head < this.#entries.length ? this.#entries[this.#head] : undefined;
  }

  push(entry: Entry): void {
    this.#entries.push(entry);
  }

  drop(): void {
    this.#entries[this.#head++] = undefined;
    if (this.#head < 1024 || this.#head * 2 < this.#entries.length) return;
    this.#entries = this.#entries.slice(this.#head);
    this.#head = 0;
  }
}
