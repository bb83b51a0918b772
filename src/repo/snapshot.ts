import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { namesInFolder } from '../system/files.ts';
import { savedFolder, savedText, saveFiles, type SavedFiles } from '../system/git-files.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { Git } from './git.ts';
import { parseIndex } from './index-file.ts';
import { decodeName, IndexFile, rawPath } from './index-format.ts';
import { emptyObject, findObjects } from './objects.ts';

/** Each value is an id, or `ref: NAME`. */
export interface Refs {
  head: string;
  /** Absent before the first commit. */
  headId?: string;
  refs: Record<string, string>;
}

/** All of a repository that a command can change, but for the work tree. */
export interface Snapshot extends Refs {
  /** The stash log, newest first, as `ID MESSAGE`. */
  stash: string[];
  /** Config, `shallow`, and the state of an unfinished operation. */
  files: SavedFiles;
  /** The index, as `ls-files --stage -v` has it, with a character for each byte. The tag N is an intent to add. */
  entries: string[];
  /** The signs of unfinished operations, such as MERGE_HEAD. */
  operations?: string[];
  /** Only on the old side of a delta: the stages of resolved conflicts that the index has since forgotten. */
  resolved?: string[];
}

/** A snapshot of a whole repository. Its entries are spelled out only on demand, since there may be very many. */
export interface LiveSnapshot extends Omit<Snapshot, 'entries'> {
  index: IndexFile | string[];
}

/** Only what differs between two snapshots, and HEAD and the operations. */
export interface Delta {
  before: Snapshot;
  after: Snapshot;
}

/** Git files to save beside the usual ones: each of `trees` with all that it holds, and that `folders` exist. */
export interface Extras {
  trees: string[];
  folders: string[];
}

export const noSnapshot = (): Snapshot => ({ head: '', refs: {}, stash: [], files: {}, entries: [] });

export const noLiveSnapshot = (): LiveSnapshot => ({ ...noSnapshot(), index: [] });

export async function readRefs(git: Git): Promise<Refs> {
  // With reftable, CHERRY_PICK_HEAD and its kin are no files, and so are not among the saved ones.
  const roots = git.hasReftable ? ['--include-root-refs'] : [];
  const listing = await git.text(['for-each-ref', '--format=%(HEAD)%(refname) %(objectname) %(symref)', ...roots]);
  const refs: Refs['refs'] = {};
  let current: Omit<Refs, 'refs'> | undefined;
  for (const [, mark, name, id, target] of listing.matchAll(/^(.)([^ \n]+) (\w+) (.*)$/gm)) {
    if (name === 'HEAD') continue;
    refs[name!] = target ? `ref: ${target}` : id!;
    if (mark === '*') current = { head: `ref: ${name}`, headId: id };
  }
  if (current) return { ...current, refs };
  const [[commit], { stdout }] = await Promise.all([
    findObjects(git, ['HEAD']),
    git.run(['symbolic-ref', '--quiet', 'HEAD']),
  ]);
  return { head: stdout ? `ref: ${stdout.trim()}` : (commit?.id ?? ''), headId: commit?.id, refs };
}

async function readStash(git: Git, { refs }: Refs): Promise<string[]> {
  if (!refs['refs/stash']) return [];
  return git.records(['log', '-z', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', 'refs/stash', '--']);
}

const stateName =
  /^(\w+_HEAD|AUTO_MERGE|(MERGE|BISECT|SQUASH)_[A-Z_]+|rebase-(merge|apply)|sequencer|config\.worktree)$/;

function readStateFiles({ repository: { gitDirectory, commonDirectory } }: Git): SavedFiles {
  const files: SavedFiles = {};
  const names = namesInFolder(gitDirectory).filter((name) => stateName.test(name) && name !== 'FETCH_HEAD');
  for (const name of [...names, 'info/sparse-checkout']) saveFiles(path.join(gitDirectory, name), files);
  for (const name of ['config', 'shallow']) saveFiles(path.join(commonDirectory, name), files);
  return files;
}

export function withExtras<Whole extends Pick<Snapshot, 'files'>>(snapshot: Whole, extras: Extras | undefined): Whole {
  const files = { ...snapshot.files };
  for (const real of extras?.trees ?? []) saveFiles(real, files);
  for (const real of extras?.folders ?? []) if (lstatOrNone(real)?.isDirectory()) files[real] = savedFolder;
  return { ...snapshot, files };
}

const intentToAddFlag = 0x2000_0000;

async function readIndex(git: Git): Promise<LiveSnapshot['index']> {
  // The git that lists the refs starts first, and works meanwhile.
  await setImmediate();
  return parseIndex(git) ?? listEntries(git);
}

/** In a sparse checkout git otherwise drops the "skip work tree" flag of each file that it finds on the disk. */
export const keepingFlags = { 'sparse.expectFilesOutsideOfPatterns': 'true' };

export async function listEntries(git: Git): Promise<string[]> {
  const listing = await git.text(['ls-files', '-z', '--stage', '-v'], { encoding: 'latin1', config: keepingFlags });
  const entries = listing.split('\0').slice(0, -1);
  // An intent to add looks like an empty file, but for a flag.
  const emptyBlob = emptyObject(git, 'blob');
  const empty = listing.includes(emptyBlob) ? entries.filter((entry) => entry.startsWith(emptyBlob, 9)) : [];
  if (empty.length > 0) {
    const names = empty.length > 100 ? [] : empty.map((entry) => `:(literal)${pathOfEntry(entry)}`);
    const details = await git.text(['ls-files', '-z', '--debug', '--', ...names], { encoding: 'latin1' });
    const intended = new Set<string>();
    for (const [, name, flags] of details.matchAll(/([^\0]*)\0[^\0]*?\tflags: (\w+)\n/gy))
      if (Number.parseInt(flags!, 16) & intentToAddFlag) intended.add(name!);
    for (const [at, entry] of intended.size > 0 ? entries.entries() : [])
      if (intended.has(rawPath(entry))) entries[at] = `N${entry.slice(1)}`;
  }
  return entries;
}

export function entriesOf({ index }: LiveSnapshot): string[] {
  return index instanceof IndexFile ? index.lines() : index;
}

/** The entries whose tag is not H. */
export function flaggedEntries({ index }: LiveSnapshot): string[] {
  return index instanceof IndexFile ? index.flaggedLines() : index.filter((entry) => entry[0] !== 'H');
}

export { rawPath };

export function pathOfEntry(entry: string): string {
  return decodeName(rawPath(entry));
}

export function idOfEntry(entry: string): string {
  return entry.split(' ', 3)[2]!;
}

const operationSigns = ['rebase-merge', 'rebase-apply', 'sequencer', 'MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD'];

export interface SnapshotParts {
  index: boolean;
  stash: boolean;
}

export async function readSnapshot(git: Git, parts: SnapshotParts): Promise<Snapshot> {
  const { index, ...rest } = await readLiveSnapshot(git, parts);
  return { ...rest, entries: entriesOf({ ...rest, index }) };
}

export async function readLiveSnapshot(git: Git, parts: SnapshotParts, refs = readRefs(git)): Promise<LiveSnapshot> {
  const [known, stash, index] = await Promise.all([
    refs,
    refs.then((each) => (parts.stash ? readStash(git, each) : [])),
    parts.index ? readIndex(git) : [],
  ]);
  const files = readStateFiles(git);
  const isThere = (name: string): boolean =>
    name in known.refs || path.join(git.repository.gitDirectory, name) in files;
  return { ...known, stash, index, files, operations: operationSigns.filter(isThere) };
}

/** The keys whose values differ. */
export function differingKeys(one: Record<string, string>, other: Record<string, string>): string[] {
  return Object.keys({ ...one, ...other }).filter((key) => one[key] !== other[key]);
}

export function pick(all: Record<string, string>, keys: readonly string[]): Record<string, string> {
  return Object.fromEntries(keys.filter((key) => all[key] !== undefined).map((key) => [key, all[key]!]));
}

/** The raw paths whose entries differ. Both lists are in the order of the index. */
export function differingPaths(one: readonly string[], other: readonly string[]): Set<string> {
  const paths = new Set<string>();
  for (let [a, b] = [0, 0]; one !== other && (a < one.length || b < other.length);) {
    if (one[a] === other[b]) [a, b] = [a + 1, b + 1];
    else if (b === other.length || (a < one.length && rawPath(one[a]!) <= rawPath(other[b]!)))
      paths.add(rawPath(one[a++]!));
    else paths.add(rawPath(other[b++]!));
  }
  return paths;
}

export function entriesAt(entries: readonly string[], rawPaths: ReadonlySet<string>): string[] {
  return rawPaths.size === 0 ? [] : entries.filter((entry) => rawPaths.has(rawPath(entry)));
}

export function liveEntriesAt({ index }: LiveSnapshot, rawPaths: ReadonlySet<string>): string[] {
  return index instanceof IndexFile ? index.linesAt(rawPaths) : entriesAt(index, rawPaths);
}

export function difference(before: Snapshot, after: Snapshot): Delta {
  const [refs, files] = [differingKeys(before.refs, after.refs), differingKeys(before.files, after.files)];
  const paths = differingPaths(before.entries, after.entries);
  const hasSameStash = before.stash.join('\0') === after.stash.join('\0');
  const part = (whole: Snapshot): Snapshot => ({
    head: whole.head,
    headId: whole.headId,
    operations: whole.operations,
    refs: pick(whole.refs, refs),
    stash: hasSameStash ? [] : whole.stash,
    files: pick(whole.files, files),
    entries: entriesAt(whole.entries, paths),
  });
  return { before: part(before), after: part(after) };
}

export function liveDifference(before: LiveSnapshot, after: LiveSnapshot): Delta {
  const [old, current] =
    before.index instanceof IndexFile && after.index instanceof IndexFile
      ? before.index.linesUnlike(after.index)
      : [entriesOf(before), entriesOf(after)];
  const delta = difference({ ...before, entries: old }, { ...after, entries: current });
  const [had, has] = [before, after].map(({ index }) => (index instanceof IndexFile ? index.resolvedLines() : []));
  if (had!.length > 0 && has!.length === 0) delta.before.resolved = had;
  return delta;
}

/** What git keeps for convenience, and rewrites in passing. A change of it is no work to protect. */
export function isIncidental(name: string): boolean {
  // A branch may have any of these names.
  if (name.startsWith('refs/')) return false;
  return /(^|[/\\])(ORIG_HEAD|FETCH_HEAD|AUTO_MERGE|COMMIT_EDITMSG|MERGE_RR|index|sharedindex\.\w+)$/.test(name);
}

export function isEmptyDelta({ before, after }: Delta): boolean {
  const hasAny = ({ refs, files, stash, entries }: Snapshot): boolean =>
    stash.length + entries.length > 0 || !Object.keys({ ...refs, ...files }).every(isIncidental);
  return before.head === after.head && !hasAny(before) && !hasAny(after);
}

export function configIn({ repository }: Git, { files }: LiveSnapshot): string {
  return savedText(files[path.join(repository.commonDirectory, 'config')] ?? '');
}
