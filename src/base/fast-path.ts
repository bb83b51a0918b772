import { channel } from 'node:diagnostics_channel';

const runs = channel('scopefs:fast-path');
const switchedOff = process.env.SCOPEFS_PLAIN_PATHS?.split(',') ?? [];

/**
 * Tries a shortcut, which gives nothing or false where the plain path must do. A test can switch it off by name, and
 * hear on a diagnostics channel that it ran.
 */
export function fastPath<Result>(name: string, attempt: () => Result): Result | undefined {
  if (switchedOff.includes(name)) return undefined;
  const result = attempt();
  if (runs.hasSubscribers) Promise.resolve(result).then((taken) => taken && runs.publish(name), Boolean);
  return result;
}
