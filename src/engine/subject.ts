import { sha256 } from '../base/digest.ts';
import type { Arguments } from '../tools/tool.ts';

/** A call, exactly, and whose it is: what the user's answer is tied to. */
export interface Subject {
  identity: string;
  name: string;
  args: Arguments;
}

export function digestOf(subject: Subject): string {
  const sortKeys = (_: string, value: unknown): unknown =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return sha256(JSON.stringify(subject, sortKeys));
}
