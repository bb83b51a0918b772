// Rows as in ../limits.ts, in plain numbers: name: [8 * 2 ** 20, 'What it bounds'].
export const catalogLimits = {
  lingerMs: [60_000, 'Time that chokidar keeps running after the last client has stopped waiting for changes'],
  storedIndexBytes: [2 ** 30, 'Content indexes in the state folder; the least recently used parts go first'],
} as const;
