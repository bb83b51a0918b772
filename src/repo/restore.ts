import path from 'node:path';
import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import type { Executable } from '../guard/checked-path.ts';
import { restoreFiles, savedText } from '../system/git-files.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { presentBlobs } from './blobs.ts';
import type { Git, RunOptions } from './git.ts';
import { parseIndex } from './index-file.ts';
import { emptyObject, findObjects } from './objects.ts';
import { boundaryOf, parentsOf } from './shallow.ts';
import {
  differingKeys,
  entriesAt,
  idOfEntry,
  isIncidental,
  keepingFlags,
  listEntries,
  pathOfEntry,
  rawPath,
  type Delta,
  type Snapshot,
} from './snapshot.ts';
import { GitFailure } from './start-git.ts';

const isId = (value: string): boolean => /^[\da-f]+$/.test(value);

/** What a snapshot's refs hold. The stash is left out: it expires with its log. */
export function tipsOf({ refs, headId }: Pick<Snapshot, 'refs' | 'headId'>): string[] {
  const lasting = Object.entries(refs).filter(([name]) => /^refs\/(?!stash$|bisect\/|rewritten\/)/.test(name));
  return [...lasting.map(([, value]) => value), headId ?? ''].filter(isId);
}

/** The commits that the old side of a delta names, and that a `gc` may so take. */
export async function commitsLeft(git: Git, { before, after }: Delta): Promise<string[]> {
  const named = Object.entries(before.refs).flatMap(([name, value]) => (isIncidental(name) ? [] : value));
  const stashes = new Set(after.stash);
  const dropped = before.stash.filter((entry) => !stashes.has(entry)).map((entry) => entry.split(' ')[0]!);
  const idsIn = (saved = ''): string[] => savedText(saved).match(/\b[\da-f]{40}(?:[\da-f]{24})?\b/g) ?? [];
  const mentioned = Object.entries(before.files).flatMap(([file, saved]) =>
    /(HEAD|head|onto|stash|STASH|todo)$/.test(file) && !isIncidental(file) && !/logs.HEAD$/.test(file)
      ? idsIn(saved)
      : [],
  );
  // A new boundary of a shallow history cuts off its parents.
  for (const parents of (await parentsOf(git, boundaryOf(git, after))).values()) mentioned.push(...parents);
  const found = (await findObjects(git, mentioned)).flatMap((object) => object?.id ?? []);
  return [...named, ...dropped, before.headId ?? '', ...found].filter(isId);
}

/** The blobs that leave the index, and that the old HEAD does not hold. */
export async function blobsLeft(git: Git, { before, after }: Delta): Promise<string[]> {
  const staying = new Set([emptyObject(git, 'blob'), ...after.entries.map(idOfEntry)]);
  const leaving = before.entries.filter((entry) => !entry.startsWith('160000', 2) && !staying.has(idOfEntry(entry)));
  if (leaving.length === 0 || before.headId === undefined) return leaving.map(idOfEntry);
  // The tree alone is read: in a partial clone, asking for a blob would fetch it.
  const paths = leaving.length > 100 ? [] : leaving.map((entry) => `:(literal)${pathOfEntry(entry)}`);
  const committed = new Set(
    (await git.records(['ls-tree', '-r', '-z', before.headId, '--', ...paths])).map(
      (record) => /^\S+ \S+ (\w+)/.exec(record)![1],
    ),
  );
  return leaving.map(idOfEntry).filter((id) => !committed.has(id));
}

/** A pack, in base64, of all that `ids` lead to and `tips` do not. Empty if there is none; nothing if it is too large. */
export async function packObjects(
  git: Git,
  ids: readonly string[],
  tips: readonly string[],
): Promise<string | undefined> {
  const held = new Set(tips);
  const wanted = [...new Set(ids)].filter((id) => !held.has(id));
  if (wanted.length === 0) return '';
  const output = await git.run(['pack-objects', '--stdout', '--revs', '--quiet', '--missing=allow-any'], {
    input: [...wanted, ...Array.from(held, (id) => `^${id}`), ''].join('\n'),
    encoding: 'latin1',
    maxBytes: limits.keptObjectBytes,
  });
  if (output.truncated || output.code !== 0) return undefined;
  const pack = Buffer.from(output.stdout, 'latin1');
  return pack.readUInt32BE(8) === 0 ? '' : pack.toString('base64');
}

async function change(git: Git, folder: Executable, args: string[], options?: RunOptions): Promise<void> {
  const output = await git.change(folder, args, options);
  if (output.code !== 0) throw new GitFailure(output);
}

/** Brings back the objects of a snapshot, and makes sure that none is missing. */
export async function restoreObjects(git: Git, folder: Executable, wanted: Snapshot, pack: string): Promise<void> {
  if (pack) await change(git, folder, ['unpack-objects', '-q'], { input: Buffer.from(pack, 'base64') });
  const blobs = wanted.entries.filter((entry) => /^[^NS] 1[02]/.test(entry)).map(idOfEntry);
  const input = [...tipsOf(wanted), ...blobs, ''].join('\n');
  const args = ['rev-list', '--objects', '--quiet', '--missing=allow-promisor', '--stdin', '--not', '--all'];
  if ((await git.run(args, { input })).code === 0) return;
  throw new ScopeError(
    'conflict',
    'A branch that held part of this history has since been deleted, and git has collected it. Undo that deletion first, or fetch it again.',
  );
}

const reason = 'scopefs: undo';

/** Takes a repository from the `after` of a delta to its `before`. */
export async function restoreSnapshot(git: Git, folder: Executable, { before, after }: Delta): Promise<void> {
  const run = (args: string[], input?: string | Buffer): Promise<void> => change(git, folder, args, { input });
  const restoresStash = before.stash.length + after.stash.length > 0;
  const names = differingKeys(before.refs, after.refs).filter((name) => name !== 'refs/stash' || !restoresStash);
  const update = async (lines: string[]): Promise<void> => {
    if (lines.length > 0) await run(['update-ref', '--no-deref', '-m', reason, '--stdin'], `${lines.join('\n')}\n`);
  };
  const expected = (name: string): string => (isId(after.refs[name] ?? '') ? ` ${after.refs[name]}` : '');
  // Apart, since one transaction cannot both delete `a` and create `a/b`.
  await update(names.filter((name) => !before.refs[name]).map((name) => `delete ${name}${expected(name)}`));
  const direct = names.filter((name) => isId(before.refs[name] ?? ''));
  const lineFor = (name: string): string => `update ${name} ${before.refs[name]}${expected(name)}`;
  await update(direct.filter((name) => !isIncidental(name)).map(lineFor));
  // The objects of ORIG_HEAD and its like are not packed, and may be gone.
  for (const name of direct.filter(isIncidental)) await update([lineFor(name)]).catch(() => {});
  const symbolic = names.map((name) => [name, before.refs[name] ?? ''] as const);
  for (const [name, value] of before.head === after.head ? symbolic : [...symbolic, ['HEAD', before.head] as const]) {
    if (value.startsWith('ref: ')) await run(['symbolic-ref', '-m', reason, name, value.slice('ref: '.length)]);
    else if (name === 'HEAD') await update([`update HEAD ${value}`]);
  }
  if (restoresStash) {
    await update(['delete refs/stash']);
    for (const [, id, message] of before.stash.toReversed().map((entry) => /^(\w+) (.*)$/s.exec(entry)!))
      await run(['update-ref', '--create-reflog', '-m', message || reason, 'refs/stash', id!]);
  }
  restoreFiles(differingKeys(before.files, after.files), before.files);
  // Git would take the conflicts that go for resolved ones.
  const dropsConflicts = after.entries.some((entry) => /^m/i.test(entry));
  const resolved = before.resolved ?? (dropsConflicts ? parseIndex(git)?.resolvedLines() : undefined);
  await restoreEntries(git, folder, { before, after });
  if (resolved) await restoreResolved(git, folder, resolved);
}

/** Git has no command that writes these, but it notes the stages of each conflict that it sees resolved. */
async function restoreResolved(git: Git, folder: Executable, stages: readonly string[]): Promise<void> {
  const idOf = (line: string): string => line.split(' ')[1]!;
  const blobs = await presentBlobs(git, stages.map(idOf));
  const stagesAt = new Map<string, string[]>();
  for (const line of stages) stagesAt.set(rawPath(line), [...(stagesAt.get(rawPath(line)) ?? []), line]);
  const entries = entriesAt(await listEntries(git), new Set(stagesAt.keys()));
  const entryAt = new Map(entries.map((entry) => [rawPath(entry), entry]));
  const lines = [...stagesAt].flatMap(([name, own]) => {
    const [entry, removal] = [entryAt.get(name), removalOf(git, name)];
    if (!own.every((line) => blobs.has(idOf(line))) || (entry && !entry.startsWith('H'))) return [];
    return [removal, ...own, entry?.slice(2) ?? removal];
  });
  await change(git, folder, ['update-index', '--clear-resolve-undo', '-z', '--index-info'], {
    input: recordsOf(lines),
    config: keepingFlags,
  });
  await refreshIndex(git, folder);
}

/** Mode 0 removes every stage of a path. */
function removalOf(git: Git, name: string): string {
  return `0 ${'0'.repeat(emptyObject(git, 'blob').length)}\t${name}`;
}

/** Brings what the index remembers of each file's status up to date. */
export async function refreshIndex(git: Git, folder: Executable): Promise<void> {
  await git.change(folder, ['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'], {
    config: keepingFlags,
  });
}

function recordsOf(lines: readonly string[]): Buffer {
  return Buffer.from(lines.map((line) => `${line}\0`).join(''), 'latin1');
}

async function restoreEntries(git: Git, folder: Executable, { before, after }: Delta): Promise<void> {
  if (before.entries.length + after.entries.length === 0) return;
  const feed = async (args: string[], lines: readonly string[]): Promise<void> => {
    if (lines.length > 0) await change(git, folder, args, { input: recordsOf(lines), config: keepingFlags });
  };
  const tagged = (tag: RegExp): string[] => before.entries.filter((entry) => tag.test(entry)).map(rawPath);
  const intended = before.entries.filter(
    (entry) => entry.startsWith('N') && lstatOrNone(childOf(git.repository.top, pathOfEntry(entry))),
  );
  await feed(
    ['update-index', '-z', '--index-info'],
    [
      ...after.entries.map((entry) => removalOf(git, rawPath(entry))),
      ...before.entries.filter((entry) => !intended.includes(entry)).map((entry) => entry.slice(2)),
    ],
  );
  await feed(
    ['add', '--intent-to-add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'],
    intended.map((entry) => `:(literal)${rawPath(entry)}`),
  );
  await refreshIndex(git, folder);
  await feed(['update-index', '--assume-unchanged', '-z', '--stdin'], tagged(/^[hs]/));
  await feed(['update-index', '--skip-worktree', '-z', '--stdin'], tagged(/^[Ss]/));
}

export function dropEntries(git: Git, folder: Executable, entries: string[], options: RunOptions): Promise<void> {
  const input = recordsOf(entries.map((entry) => removalOf(git, rawPath(entry))));
  return change(git, folder, ['update-index', '-z', '--index-info'], { ...options, input });
}

/** Writes index entries below a scratch folder, as git would check them out. */
export async function checkOutEntries(git: Git, folder: Executable, entries: string[], scratch: string): Promise<void> {
  const options = {
    environment: { GIT_INDEX_FILE: path.join(scratch, 'index') },
    config: { 'core.splitIndex': 'false', 'core.sparseCheckout': 'false' },
  };
  const input = recordsOf(entries.map((entry) => entry.slice(2)));
  await change(git, folder, ['update-index', '-z', '--index-info'], { ...options, input });
  await change(git, folder, ['checkout-index', '--all', `--prefix=${path.join(scratch, 'files')}/`], options);
}
