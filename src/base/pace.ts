import { setImmediate as nextTurn } from 'node:timers/promises';

const sliceMs = 8;

/** Await the result between the pieces of long synchronous work: other calls get a turn, and a cancellation lands. */
export type Pace = () => Promise<void> | undefined;

export function pacer(signal?: AbortSignal): Pace {
  let since = performance.now();
  const rest = async (): Promise<void> => {
    await nextTurn();
    signal?.throwIfAborted();
    since = performance.now();
  };
  return () => (performance.now() - since < sliceMs ? undefined : rest());
}
