import type { Guard } from '../files/guard.ts';
import { ChangeReader, type Place, type Reading, type Room } from './change-reader.ts';
import type { Workspace } from './workspace.ts';

export interface ChangesRequest {
  path: string | undefined;
  from: Place | undefined;
  waitMs: number;
  room: Room;
}

export interface Waiter {
  workspace: Workspace;
  guard: Guard;
  signal: AbortSignal;
  ending: AbortSignal;
  stepAside(): void;
}

/** The changes since a place. If there are none, it waits for some. */
export async function readChanges({ path, from, waitMs, room }: ChangesRequest, waiter: Waiter): Promise<Reading> {
  const { workspace, guard, signal, ending } = waiter;
  const reader = new ChangeReader(workspace, guard, path);
  let reading = await reader.read(from, room, signal);
  const hasNews = (): boolean => reading.changes.length > 0 || reading.reset;
  if (waitMs === 0 || hasNews()) return reading;

  waiter.stepAside();
  let wake: (() => void) | undefined;
  let isOver = false;
  const end = (): void => {
    isOver = true;
    wake?.();
  };
  const timer = setTimeout(end, waitMs);
  const stops = [reader.attend(() => wake?.()), workspace.onRightsChange(end)];
  for (const each of [signal, ending]) each.addEventListener('abort', end);
  try {
    for (;;) {
      // Set before the reading, so that a change just after it is not slept through.
      const woken = new Promise<void>((resolve) => (wake = resolve));
      const isLast = isOver || ending.aborted;
      reading = await reader.read(reading.place, room, signal);
      if (workspace.guard !== guard)
        return {
          ...(await new ChangeReader(workspace, workspace.guard, path).read(undefined, room, signal)),
          reset: true,
        };
      if (isLast || hasNews()) return reading;
      await woken;
    }
  } finally {
    clearTimeout(timer);
    for (const stop of stops) stop();
    for (const each of [signal, ending]) each.removeEventListener('abort', end);
  }
}
