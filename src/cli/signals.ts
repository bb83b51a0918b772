import { constants } from 'node:os';

const awaited: (() => Promise<void>)[] = [];

/** The first signal lets this finish before the process ends. A second does not wait. */
export function beforeSignalExit(finish: () => Promise<void>): void {
  awaited.push(finish);
}

/** Exiting, rather than dying, runs the hook that ends child processes. */
export function exitOnSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    const exit = (): never => process.exit(128 + constants.signals[signal]);
    process.on(signal, () => void Promise.allSettled(awaited.splice(0).map((finish) => finish())).then(exit));
  }
}
