import { limits } from '../../base/limits.ts';
import { abridge, formatBytes } from '../../base/text.ts';
import type { Guard } from '../../guard/guard.ts';

const reasons = {
  binary: 'binary files',
  unreadable: 'what the system would not let scopefs read',
  encoding: 'the non-ASCII text of files that are not UTF-8',
  placeholder: 'cloud placeholders (name one in `path` to download and search it)',
  large: `files with a line or document over ${formatBytes(limits.searchedLineBytes)}`,
  damaged: 'damaged or encrypted documents',
  unranked: 'files too large to rank (literal and regex search them)',
  unlisted: 'folders past the limit on entries (name one in `path`)',
  late: 'files not yet indexed when time ran out (call again)',
};

export type Reason = keyof typeof reasons;

/** What a search left out: for each reason, the first path that the client may know of. */
export class Skipped {
  readonly #examples = new Map<Reason, string>();
  /** Set when ripgrep ruled files out, since it does not say which of them were binary. */
  scannedBlind = false;
  /** A phrase that a document breaks across lines is missed. */
  hasReadDocument = false;

  add(reason: Reason, absolute: string): void {
    if (!this.#examples.has(reason)) this.#examples.set(reason, absolute);
  }

  notes(guard: Guard): string[] {
    const parts = Array.from(
      this.#examples,
      // Nearly every tree has binary files, so they get the fewest words.
      ([reason, path]) =>
        reason === 'binary' ? reasons.binary : `${reasons[reason]}, such as ${abridge(guard.show(path), 80)}`,
    );
    if (this.scannedBlind && !this.#examples.has('binary')) parts.push('any binary files');
    return parts.length === 0 ? [] : [`Not searched: ${parts.join('; ')}.`];
  }
}
