import { notSupported, ScopeError } from '../../../base/errors.ts';
import { limits } from '../../../base/limits.ts';
import { abridge, formatBytes } from '../../../base/text.ts';

export function damaged(cause: string): ScopeError {
  return notSupported(`The file is damaged (${abridge(cause, 120)}). Ask the user for another copy.`);
}

export function hasPassword(subject = 'The file'): ScopeError {
  return notSupported(`${subject} is encrypted with a password. Ask the user for a copy without one.`);
}

export function requireShallow(depth: number): void {
  if (depth > limits.documentDepth)
    throw new ScopeError(
      'limit_exceeded',
      `The document is nested over ${limits.documentDepth} levels deep. Ask the user to export it as text or PDF.`,
    );
}

/** The tree would not fit in memory, which is far quicker to count than to find out. */
export function requireFewTags(xml: string): void {
  let count = 0;
  for (let at = 0; count <= limits.documentTags && (at = xml.indexOf('<', at) + 1) > 0;) count++;
  if (count > limits.documentTags)
    throw new ScopeError(
      'limit_exceeded',
      `The document expands to over ${limits.documentTags / 1e6} million XML tags. Split it, or export it as text.`,
    );
}

/** For a reader to call before it repeats text, so that a small file cannot fill the memory. */
export function requireRoom(characters: number): void {
  if (characters > limits.documentTextBytes)
    throw new ScopeError(
      'limit_exceeded',
      `The document has over ${formatBytes(limits.documentTextBytes)} of text. Split it first.`,
    );
}
