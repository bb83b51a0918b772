/** Finds many keys in one pass over a text (Aho and Corasick). A state is a number, and 0 is the start. */
export class Automaton {
  /** The state in which each key ends. */
  readonly stateOf = new Map<string, number>();
  /** For each state, the longest key that ends there, as its state, or 0. */
  readonly #longest: Int32Array;
  readonly #fallback: Int32Array;
  readonly #parent: Int32Array;
  readonly #unit: Uint16Array;
  /** The states, in a hash table by their parent and unit. */
  readonly #table: Int32Array;

  /** No key is empty. */
  constructor(keys: readonly string[]) {
    const most = keys.reduce((sum, key) => sum + key.length, 1);
    this.#longest = new Int32Array(most);
    this.#fallback = new Int32Array(most);
    this.#parent = new Int32Array(most);
    this.#unit = new Uint16Array(most);
    this.#table = new Int32Array(2 ** Math.ceil(Math.log2(4 * most)));

    // Level by level, since a fallback leads to a shallower state.
    let count = 1;
    let growing = keys.map((key) => ({ key, state: 0 }));
    for (let depth = 0; growing.length > 0; depth++) {
      for (const each of growing) {
        const unit = each.key.charCodeAt(depth);
        const slot = this.#slotOf(each.state, unit);
        if (this.#table[slot] === 0) {
          const fallback = depth === 0 ? 0 : this.step(this.#fallback[each.state]!, unit);
          this.#fallback[count] = fallback;
          this.#longest[count] = this.#longest[fallback]!;
          this.#parent[count] = each.state;
          this.#unit[count] = unit;
          this.#table[slot] = count++;
        }
        each.state = this.#table[slot]!;
        if (each.key.length > depth + 1) continue;
        this.#longest[each.state] = each.state;
        this.stateOf.set(each.key, each.state);
      }
      growing = growing.filter(({ key }) => key.length > depth + 1);
    }
  }

  step(from: number, unit: number): number {
    for (let state = from; ; state = this.#fallback[state]!) {
      const next = this.#table[this.#slotOf(state, unit)]!;
      if (next !== 0 || state === 0) return next;
    }
  }

  /** The longest key that the text read so far ends with, or 0. */
  keyAt(state: number): number {
    return this.#longest[state]!;
  }

  /** The next longest after a key, or 0. */
  keyWithin(key: number): number {
    return this.#longest[this.#fallback[key]!]!;
  }

  #slotOf(parent: number, unit: number): number {
    const table = this.#table;
    const mask = table.length - 1;
    for (let slot = (Math.imul(parent, 0x9e3779b1) + unit) & mask; ; slot = (slot + 1) & mask) {
      const state = table[slot]!;
      if (state === 0 || (this.#parent[state] === parent && this.#unit[state] === unit)) return slot;
    }
  }
}
