import { limits } from '../base/limits.ts';
import { formatBytes, plural } from '../base/text.ts';
import { codecFor } from '../content/codec.ts';
import { compactDiff } from '../content/diff.ts';
import { formatOf } from '../content/formats/index.ts';
import { isInTrash } from './trash.ts';
import { bytesOf, sizeOf, type Tree } from './entry.ts';
import { isOwnName, withContent, type PastChange } from './history.ts';

/** What a change did, for a person: a diff for each text file, and a line for anything else. */
export async function diffOfChange(change: PastChange): Promise<string> {
  const parts: string[] = [];
  const sources = new Map(change.steps.filter(({ path }) => isOwnName(path)).map(({ path, from }) => [path, from]));
  for (const [index, { path, from, tailAt }] of change.steps.entries()) {
    if (isInTrash(path)) parts.push(`${from}: a folder -> nothing\n`);
    if (isOwnName(path)) continue;
    const source = from && !isInTrash(from) ? (sources.get(from) ?? from) : undefined;
    const [before, after] = [
      withContent(change, change.before[index]!),
      withContent(change, change.after?.[index] ?? []),
    ];
    const [oldText, newText] = from === undefined && change.after ? [textOf(path, before), textOf(path, after)] : [];
    const diff = oldText === undefined || newText === undefined ? '' : await compactDiff(path, oldText, newText, 3);
    if (tailAt !== undefined) parts.push(`${path}: from byte ${tailAt} on\n`);
    parts.push(
      diff || `${path}: ${describe(before)} -> ${source ? `moved from ${source}` : describeNew(after, before)}\n`,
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

function describeNew(after: Tree, [old]: Tree): string {
  const mode = old?.type === 'file' && after[0]?.type === 'file' && after[0].mode !== old.mode && after[0].mode;
  return describe(after) + (mode === false ? '' : ` with the mode ${mode.toString(8)}`);
}

function describe(tree: Tree): string {
  const [top] = tree;
  if (!top) return 'nothing';
  if (top.type === 'symlink') return `a link to ${top.target}`;
  return `${top.type === 'file' ? 'a file' : `a folder of ${plural(tree.length - 1, 'entry', 'entries')}`} (${formatBytes(sizeOf(tree))})`;
}
