import { seededRandom } from '../stats/random.js';

const random = seededRandom('rotation');
const DRAWS = Float32Array.from({ length: 1021 }, () => random() * 0.999999);

/**
 * Members that each get a turn in every lap; one that is busy misses it. The order is shuffled as it goes, or else a
 * burst, or a server's every fourth call, would always fall on the same members.
 */
export class Rotation<Member extends { place: number }> {
  size = 0;
  /** How many members are free. */
  free = 0;
  readonly #members: (Member | undefined)[] = [];
  readonly #vacant: number[] = [];
  /** By place. Searching bytes stays quick when one of thousands is free. */
  #isFree = new Uint8Array(64);
  #next = 0;
  #taken = 0;

  /** It joins as busy. A member's `place` is -1 while it is outside. */
  join(member: Member): void {
    member.place = this.#vacant.shift() ?? this.#members.length;
    this.#members[member.place] = member;
    this.size++;
    if (member.place < this.#isFree.length) return;
    const larger = new Uint8Array(2 * this.#isFree.length);
    larger.set(this.#isFree);
    this.#isFree = larger;
  }

  leave(member: Member): void {
    if (member.place < 0) return;
    this.free -= this.#isFree[member.place] ?? 0;
    this.#isFree[member.place] = 0;
    this.#members[member.place] = undefined;
    this.#vacant.push(member.place);
    this.size--;
    member.place = -1;
  }

  release({ place }: Member): void {
    if (place < 0 || this.#isFree[place]) return;
    this.#isFree[place] = 1;
    this.free++;
  }

  /** The next free member, which is then busy. */
  take(): Member | undefined {
    if (this.free === 0) return undefined;
    let place = this.#isFree[this.#next] ? this.#next : this.#isFree.indexOf(1, this.#next);
    if (place < 0) place = this.#isFree.indexOf(1);
    const draw = DRAWS[this.#taken++ % DRAWS.length] ?? 0;
    this.#swap(place, place + Math.floor(draw * (this.#members.length - place)));
    this.#isFree[place] = 0;
    this.free--;
    this.#next = place + 1 < this.#members.length ? place + 1 : 0;
    return this.#members[place];
  }

  #swap(place: number, later: number): void {
    const member = this.#members[place];
    const other = this.#members[later];
    if (!member || !other || !this.#isFree[later]) return;
    this.#members[place] = other;
    this.#members[later] = member;
    other.place = place;
    member.place = later;
  }
}
