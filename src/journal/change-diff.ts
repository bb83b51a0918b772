import { limits } from '../base/limits.ts';
import { formatBytes, plural } from '../base/text.ts';
import { codecFor } from '../content/codec.ts';
import { compactDiff } from '../content/diff.ts';
import { formatOf } from '../content/formats/index.ts';
import { bytesOf, sizeOf, type Tree } from './entry.ts';
import { withContent, type PastChange } from './history.ts';

/** What a change did, for a person: a diff for each text file, and a line for anything else. */
export async function diffOfChange(change: PastChange): Promise<string> {
  const parts: string[] = [];
  for (const [index, { path, from, tailAt }] of change.steps.entries()) {
    const [before, after] = [
      withContent(change, change.before[index]!),
      withContent(change, change.after?.[index] ?? []),
    ];
    const [oldText, newText] = from === undefined && change.after ? [textOf(path, before), textOf(path, after)] : [];
    const diff = oldText === undefined || newText === undefined ? '' : await compactDiff(path, oldText, newText, 3);
    if (tailAt !== undefined) parts.push(`${path}: from byte ${tailAt} on\n`);
    parts.push(
      diff || `${path}: ${describe(before)} -> ${from === undefined ? describe(after) : `moved from ${from}`}\n`,
    );
  }
  return parts.join('');
}

function textOf(file: string, [top]: Tree): string | undefined {
  if (!top) return '';
  if (!top.content || top.size > limits.hashedBytes) return undefined;
  const bytes = bytesOf(top);
  const codec = codecFor(bytes);
  return formatOf(file, bytes).kind !== 'text' ? undefined : codec.decode(bytes.subarray(codec.bom.length));
}

function describe(tree: Tree): string {
  const [top] = tree;
  if (!top) return 'nothing';
  if (top.type === 'symlink') return `a link to ${top.target}`;
  return `${top.type === 'file' ? 'a file' : `a folder of ${plural(tree.length - 1, 'entry', 'entries')}`} (${formatBytes(sizeOf(tree))})`;
}
