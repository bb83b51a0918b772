/** Of a line past the limit only the two ends are kept, where its id stands. */
export interface OversizedLine {
  head: Buffer;
  tail: Buffer;
}

const endBytes = 256;

/** Cuts a byte stream at newlines, holding at most `maxBytes` of any line. */
export class LineSplitter {
  #parts: Buffer[] = [];
  #bytes = 0;
  #oversized: OversizedLine | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly onLine: (line: Buffer | OversizedLine) => void,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(0x0a); end !== -1; end = chunk.indexOf(0x0a, start)) {
      this.#keep(chunk.subarray(start, end));
      this.#emit();
      start = end + 1;
    }
    if (start < chunk.length) this.#keep(chunk.subarray(start));
  }

  /** Gives up a last line that has no newline. */
  end(): void {
    if (this.#bytes > 0) this.#emit();
  }

  #keep(part: Buffer): void {
    this.#parts.push(part);
    this.#bytes += part.length;
    if (this.#bytes <= this.maxBytes) return;
    const head = this.#oversized?.head ?? Buffer.concat(this.#parts, Math.min(endBytes, this.#bytes));
    const latest = [
      this.#oversized?.tail ?? Buffer.alloc(0),
      ...this.#parts.slice(-endBytes).map((each) => each.subarray(-endBytes)),
    ];
    this.#oversized = { head, tail: Buffer.concat(latest).subarray(-endBytes) };
    this.#parts = [];
  }

  #emit(): void {
    const line = this.#oversized ?? (this.#parts.length === 1 ? this.#parts[0]! : Buffer.concat(this.#parts));
    this.#parts = [];
    this.#bytes = 0;
    this.#oversized = undefined;
    this.onLine(line);
  }
}
