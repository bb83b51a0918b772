export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const DAY = 24 * 60 * MINUTE;

/** A value, and what it bounds. A name ending in `Bytes` or `Ms` gives the unit; any other is a count. */
export type LimitTable = Record<string, readonly [value: number, bounds: string]>;

export function valuesOf<Table extends LimitTable>(table: Table): Record<keyof Table, number> {
  const values = Object.entries(table).map(([name, [value]]) => [name, value]);
  return Object.fromEntries(values) as Record<keyof Table, number>;
}

/** The manual's table of limits is made from each layer's `limitTable`. */
export const limitTable = {
  messageBytes: [64 * MiB, 'One JSON-RPC message'],
  requestsAtOnce: [32, 'Requests being served on one connection; more wait their turn'],
  replyBytes: [32_000, 'Text of one tool reply, unless `--max-reply-bytes` says otherwise'],
  smallestReplyBytes: [2000, 'Lowest value of `--max-reply-bytes`'],
  cursors: [1000, 'Cursors kept for one client; the oldest expires first'],
  cursorBytes: [64 * MiB, "Output kept behind one client's cursors"],
  confirmationMs: [10 * MINUTE, 'Time to answer a confirmation'],
  pathLength: [4096, 'Characters in a path'],
  globLength: [1024, 'Characters in a glob'],
  globStars: [4, '`*` in one name of a glob, and `**` in the whole of it'],
  globGroups: [6, '`{…}` groups in a glob'],
} as const satisfies LimitTable;

export const limits = valuesOf(limitTable);
