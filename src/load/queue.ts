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

  /** Puts it behind the last entry that may precede it. Quick when that is near the end. */
  insert(entry: Entry, precedes: (other: Entry) => boolean): void {
    let index = this.#entries.length;
    while (index > this.#head && !precedes(this.#entries[index - 1] as Entry)) index--;
    this.#entries.splice(index, 0, entry);
  }

  drop(): void {
    this.#entries[this.#head++] = undefined;
    if (this.#head < 1024 || this.#head * 2 < this.#entries.length) return;
    this.#entries = this.#entries.slice(this.#head);
    this.#head = 0;
  }
}
