import { randomToken } from './digest.ts';
import { limits } from './limits.ts';

/** Values behind short unguessable tokens. Each client has its own, so a token is of no use to another. */
export class Handles<Value> {
  readonly #entries = new Map<string, { value: Value; bytes: number }>();
  #bytes = 0;

  /** `bytes` is the memory that the value pins, where that is worth counting. */
  issue(value: Value, bytes = 0): string {
    const token = randomToken();
    this.#entries.set(token, { value, bytes });
    this.#bytes += bytes;
    for (const oldest of this.#entries.keys()) {
      const fits = this.#entries.size <= limits.cursors && this.#bytes <= limits.cursorBytes;
      if (fits || oldest === token) break;
      this.take(oldest);
    }
    return token;
  }

  get(token: string): Value | undefined {
    return this.#entries.get(token)?.value;
  }

  /** Gives the value once, and forgets it. */
  take(token: string): Value | undefined {
    const entry = this.#entries.get(token);
    this.#entries.delete(token);
    this.#bytes -= entry?.bytes ?? 0;
    return entry?.value;
  }

  clear(): void {
    this.#entries.clear();
    this.#bytes = 0;
  }
}
