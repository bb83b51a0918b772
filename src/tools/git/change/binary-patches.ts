// If the repository has the blob that a binary patch names as its result, git writes that one and ignores the patch's own
// data. So an id alone could copy any hidden file.
import { inflateSync } from 'node:zlib';
import { permissionDenied, unlessFailing } from '../../../base/errors.ts';
import { limits } from '../../../base/limits.ts';
import { blobHash, objectFormatOf } from '../../../repo/blobs.ts';
import type { Context } from '../context.ts';
import { isAnyForeign } from '../patch-input.ts';

const digits = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';

/** A line is a letter for its length, and then base 85. Only the last is padded, which zlib ignores. */
function literalBytes(hunk: string): Buffer {
  const groups = hunk.split('\n').flatMap((line) => line.slice(1).match(/.{5}/g) ?? []);
  const deflated = Buffer.alloc(4 * groups.length);
  for (const [at, group] of groups.entries())
    deflated.writeUInt32BE(
      Array.from(group).reduce((sum, digit) => sum * 85 + digits.indexOf(digit), 0),
      4 * at,
    );
  return inflateSync(deflated, { maxOutputLength: limits.keptObjectBytes });
}

/** Refuses a result that the patch does not hold itself, and that none of its paths ever had. */
export async function refuseBorrowedResults(context: Context, patch: Buffer, paths: readonly string[]): Promise<void> {
  const text = patch.toString('latin1');
  if (!/^GIT binary patch| differ\r?$/m.test(text)) return;
  const held = new Set<string>();
  for (const [, hunk] of text.matchAll(/^literal \d+\n([^]*?)\n\n/gm)) {
    const bytes = unlessFailing(() => literalBytes(hunk!));
    if (bytes) held.add(blobHash(objectFormatOf(context.git), bytes.length).update(bytes).digest('hex'));
  }
  const side = context.invocation.has('--reverse') ? 1 : 2;
  const results = text
    .split(/\n(?=diff --git )/)
    .filter((part) => /^GIT binary patch| differ\r?$/m.test(part))
    .flatMap((part) => Array.from(part.matchAll(/^index (\w+)\.\.(\w+)/gm), (match) => match[side]!))
    // Git takes only whole ids for a binary patch.
    .filter((id) => id.length >= 40 && !held.has(id.toLowerCase()));
  if (await isAnyForeign(context, results, paths))
    throw permissionDenied(
      'A binary patch names a version that it does not hold, and that its path never had. Copy the file with the file tools.',
    );
}
