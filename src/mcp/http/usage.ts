/** How many requests are open on something, and how long it has had none. */
export class Usage {
  open = 0;
  #lastUsed = performance.now();

  during(over: Promise<void>): void {
    this.open++;
    void over.then(() => {
      this.open--;
      this.#lastUsed = performance.now();
    });
  }

  get idleMs(): number {
    return this.open > 0 ? 0 : performance.now() - this.#lastUsed;
  }
}
