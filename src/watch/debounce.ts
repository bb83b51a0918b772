/** Runs an action once its triggers pause, or have gone on for too long. It keeps no process alive. */
export class Debounce {
  #timer: NodeJS.Timeout | undefined;
  #deadline = 0;

  constructor(private readonly action: () => void) {}

  trigger(pauseMs: number, longestMs: number): void {
    if (this.#timer === undefined) {
      this.#deadline = performance.now() + longestMs - pauseMs;
      this.#timer = setTimeout(() => {
        this.#timer = undefined;
        this.action();
      }, pauseMs).unref();
    } else if (performance.now() < this.#deadline) this.#timer.refresh();
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
