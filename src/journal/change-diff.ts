import { limits } from '../base/limits.ts';
import type { Runtime } from '../base/runtime.ts';
import { pacer } from '../base/scheduling.ts';
import { formatBytes, plural } from '../base/text.ts';
import { codecFor } from '../content/codec.ts';
import { compactDiff } from '../content/diff.ts';
import { createDocuments } from '../content/documents.ts';
import { formatOf, mayBeDocument, storedFormatOf } from '../content/formats/index.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { isInTrash } from './trash.ts';
import { bytesOf, matchesRecord, sizeOf, type Tree } from './entry.ts';
import { isOwnName, withContent, type PastChange } from './history.ts';
import { scanTree } from './scan.ts';

/** What a change did to one path. */
export interface PathChange {
  path: string;
  /** Of a text file, or of a document's text. */
  diff?: string;
  /** What a diff cannot say. */
  note?: string;
}

/** What a change did, for a person: a diff for each text file, and a line for anything else. */
export async function diffOfChange(runtime: Runtime, change: PastChange): Promise<string> {
  const parts = await pathChangesOf(runtime, change);
  return parts.map(({ path, note, diff = '' }) => (note ? `${path}: ${note}\n` : '') + diff).join('');
}

/** The same path by path, for the steps from `start` up to `end`. */
export async function pathChangesOf(
  runtime: Runtime,
  change: PastChange,
  start = 0,
  end = Infinity,
): Promise<PathChange[]> {
  const parts: PathChange[] = [];
  const sources = new Map(change.steps.filter(({ path }) => isOwnName(path)).map(({ path, from }) => [path, from]));
  for (const [index, { path, from, tailAt }] of [...change.steps.entries()].slice(start, end)) {
    if (isInTrash(path)) parts.push({ path: from!, note: 'a folder -> nothing' });
    if (isOwnName(path)) continue;
    if (!change.after) {
      parts.push({ path, note: `${describe(change.before[index]!)} before the change, which was cut short` });
      continue;
    }
    const source = from && !isInTrash(from) ? (sources.get(from) ?? from) : undefined;
    const [before, left] = [withContent(change, change.before[index]!), withContent(change, change.after[index]!)];
    const isRuns = change.tool === 'execute' && left[0]?.type === 'file' && !left[0].content;
    const after = isRuns ? await withContentOnDisk(path, left) : left;
    const oldOnly = isRuns && !after[0]!.content && textOf(path, before);
    if (oldOnly) {
      const note = `${describe(before)} -> ${describeNew(after, before)} that has changed since, so only the old lines are shown`;
      parts.push({ path, note, diff: await compactDiff(path, oldOnly, '', 3) });
      continue;
    }
    const sides = from === undefined ? [before, after] : [];
    const stored = sides.map((side) => textOf(path, side));
    const isText = !stored.includes(undefined);
    const [oldText, newText] = isText ? stored : await documentTexts(runtime, path, sides);
    const diff = oldText === undefined || newText === undefined ? '' : await compactDiff(path, oldText, newText, 3);
    const notes = [
      tailAt !== undefined && `from byte ${tailAt} on`,
      !(diff && isText) && `${describe(before)} -> ${source ? `moved from ${source}` : describeNew(after, before)}`,
    ];
    parts.push({ path, diff: diff || undefined, note: notes.filter(Boolean).join(', ') || undefined });
  }
  return parts;
}

/** The record of a run has only the hash of a new file. The file itself has the bytes, for as long as it is the same. */
async function withContentOnDisk(real: string, left: Tree): Promise<Tree> {
  const stats = lstatOrNone(real);
  if (!stats?.isFile() || stats.size !== left[0]!.size || stats.size > limits.hashedBytes) return left;
  try {
    const bytes = bytesOf((await scanTree(real, pacer()))[0]!);
    const filled = [{ ...left[0]!, hash: undefined, content: () => [bytes] }];
    return (await matchesRecord(filled, left, pacer())) ? filled : left;
  } catch {
    return left;
  }
}

function textOf(file: string, [top]: Tree): string | undefined {
  if (!top) return '';
  if (!top.content || top.size > limits.hashedBytes) return undefined;
  const bytes = bytesOf(top);
  const codec = codecFor(bytes);
  return storedFormatOf(file, bytes).kind !== 'text' ? undefined : codec.decode(bytes.subarray(codec.bom.length));
}

/** As `read` shows them, if both are documents that can be read. */
async function documentTexts(runtime: Runtime, file: string, sides: readonly Tree[]): Promise<string[]> {
  if (!mayBeDocument(file) || !sides.every(([top]) => top?.content && top.size <= limits.documentBytes)) return [];
  const signal = AbortSignal.timeout(limits.documentMs);
  const texts = sides.map(([top]) => {
    const bytes = bytesOf(top!);
    return runtime.service(createDocuments).textOf(bytes, formatOf(file, bytes), signal);
  });
  return Promise.all(texts).catch(() => []);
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
