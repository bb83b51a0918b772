/** The room for items in one reply. */
export class Budget {
  /** The most items. */
  readonly limit: number;
  #count = 0;

  /** A reply with no bound on its `bytes` has no `usual` number of items either. */
  constructor(
    public bytes: number,
    asked?: number,
    usual = Infinity,
  ) {
    this.limit = asked ?? (bytes === Infinity ? Infinity : usual);
  }

  get isFull(): boolean {
    return this.#count >= this.limit;
  }

  /** Takes an item if it fits. The first always does, so that paging comes to an end. */
  admit(bytes: number): boolean {
    if (this.#count > 0 && (this.isFull || bytes > this.bytes)) return false;
    this.#count++;
    this.bytes -= bytes;
    return true;
  }

  refund(bytes: number): void {
    this.#count--;
    this.bytes += bytes;
  }
}
