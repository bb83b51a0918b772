// `--source` and `%S` print a tip as it was given to git, and git is given ids.
import type { Invocation } from '../invocation.ts';
import { readRange } from '../revisions.ts';

export function printsSources(invocation: Invocation): boolean {
  return invocation.has('--source') || /%[-+ ]?S/.test(invocation.values('--format', '--pretty').join());
}

/** Spells each tip in a way that nothing else in the output has, so that its name can be put back. */
export class Sources {
  readonly #names = new Map<string, string>();

  mark(id: string, name: string): string {
    if (!this.#names.has(id)) this.#names.set(id, name);
    return `${id}^0~0`;
  }

  markRange(pinned: string, typed: string): string {
    const { names } = readRange(typed);
    return pinned.replace(/[\da-f]{40,}/g, (id) => this.mark(id, names.shift()!));
  }

  restore(text: string): string {
    // A format may put other digits just before the id.
    return text.replace(/([\da-f]{40,})\^0~0/g, (marked, digits: string) => {
      const id = [digits.slice(-64), digits.slice(-40)].find((each) => this.#names.has(each));
      return id ? digits.slice(0, -id.length) + this.#names.get(id)! : marked;
    });
  }
}
