import { LRUCache } from 'lru-cache';
import { randomToken } from './digest.ts';
import { limits } from './limits.ts';

/** Values behind short unguessable tokens. Each client has its own, so a token is of no use to another. */
export class Handles<Value extends object> {
  readonly #values = new LRUCache<string, Value>({ max: limits.cursors, maxSize: limits.cursorBytes });

  /** `bytes` is the memory that the value pins, where that is worth counting. */
  issue(value: Value, bytes = 0): string {
    const token = randomToken();
    this.#values.set(token, value, { size: Math.min(1 + bytes, limits.cursorBytes) });
    return token;
  }

  get(token: string): Value | undefined {
    return this.#values.peek(token);
  }

  /** Gives the value once, and forgets it. */
  take(token: string): Value | undefined {
    const value = this.get(token);
    this.#values.delete(token);
    return value;
  }

  clear(): void {
    this.#values.clear();
  }
}
