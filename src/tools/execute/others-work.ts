// What the journal shows to be the work of other calls, among the differences that a run's checkpoint has found.
import { ancestorsOf } from '../../base/nested-paths.ts';
import { childOf } from '../../base/paths.ts';
import { pacer } from '../../base/scheduling.ts';
import { isSameTree, type FileChange } from '../../journal/checkpoint.ts';
import { drain, type LiveEntry, type Tree } from '../../journal/entry.ts';
import { isOwnName, withContent, type PastChange } from '../../journal/history.ts';
import { scanTree, tailOf } from '../../journal/scan.ts';
import type { Policy } from '../../policy/policy.ts';
import { lstatOrNone } from '../../system/real-path.ts';

/** What the other calls have left at a path. It has content if their records or the checkpoint do. */
export interface Version extends LiveEntry {
  /** If only the end of the file is known: where that starts. */
  tailAt?: number;
  /** The real path at which it was before it was moved. */
  origin?: string;
}

export interface Attributed {
  own: FileChange[];
  /** Those of `own` in which another call has a part. */
  shared: FileChange[];
  /** The files that other calls wrote and that are no longer so. One has content only if undo may bring it back. */
  overwritten: Map<string, Version>;
  /** The old files whose bytes are no longer on the disk, if the run may have blocked the undo of another call. */
  atRisk: Map<string, Version>;
}

/** Plays the records of the other calls over the state before the run. What then differs from the disk is the run's. */
export async function attribute(
  changes: readonly FileChange[],
  meanwhile: readonly PastChange[],
  policy: Policy,
): Promise<Attributed> {
  // Another run's record is only a guess, and explains nothing.
  const records = meanwhile.filter(({ tool, after }) => after && tool !== 'execute');
  const overwritten = new Map<string, Version>();
  if (records.length === 0) return { own: [...changes], shared: [], overwritten, atRisk: new Map() };
  const originals = new Map(changes.flatMap(({ path: top, before }) => [...byPath(top, before)]));
  const { first, last } = await replay(records, originals);

  let isDisturbed = false;
  for (const [real, version] of last) {
    if (!version || [real, ...ancestorsOf(real)].some(isOwnName) || (await isStillAt(real, version))) continue;
    isDisturbed = true;
    const counts = version.type === 'file' && policy.allows('write', real);
    // Under another name, a secret would be open.
    const mayKeep = counts && version.content !== undefined && !policy.contentDecides(real);
    if (counts) overwritten.set(real, mayKeep ? version : { ...version, content: undefined });
    // A move keeps no copy, so the checkpoint's is then the only one.
    if (!mayKeep && version.origin !== undefined) first.delete(version.origin);
  }

  const parents = new Set([...last.keys()].flatMap(ancestorsOf));
  const isTheirs = (real: string, old?: LiveEntry, fresh?: LiveEntry): boolean =>
    first.has(real)
      ? isSame(first.get(real), old) && isSame(last.get(real), fresh)
      : // A folder comes and goes with its files, with no step of its own.
        parents.has(real) && !(old && fresh) && (old ?? fresh)?.type === 'directory';
  const own = changes.flatMap((change) => {
    const [old, fresh] = [byPath(change.path, change.before), byPath(change.path, change.after)];
    const all = [...old.keys(), ...fresh.keys()];
    const left = all.filter((real) => !isTheirs(real, old.get(real), fresh.get(real)));
    if (left.length === 0) return [];
    // Of a folder that has gone, undo brings back only what the run took.
    const needed = new Set(change.after.length === 0 ? left.flatMap((real) => [real, ...ancestorsOf(real)]) : all);
    const before = change.before.filter((entry) => needed.has(childOf(change.path, entry.path)));
    return before.length < change.before.length ? { ...change, before } : change;
  });
  const isShared = ({ path: top, before, after }: FileChange): boolean =>
    [...before, ...after].some(({ path: inner }) => last.has(childOf(top, inner)));
  const shared = own.filter(isShared);
  const ownPaths = new Set(own.map((change) => change.path));
  const staying = new Set(
    changes.flatMap(({ path, after }) => (ownPaths.has(path) ? [] : after.map(({ hash }) => hash))),
  );
  const atRisk = [...(isDisturbed || shared.length > 0 ? originals : [])].filter(
    ([, { size, hash, content }]) => content && size > 0 && !staying.has(hash),
  );
  return { own, shared, overwritten, atRisk: new Map(atRisk) };
}

/** For each path that the records touch: what they found there, and what they left. */
async function replay(
  records: readonly PastChange[],
  originals: ReadonlyMap<string, LiveEntry>,
): Promise<Record<'first' | 'last', Map<string, Version | undefined>>> {
  const [first, last] = [new Map<string, Version | undefined>(), new Map<string, Version | undefined>()];
  const known = (real: string): Version | undefined => (last.has(real) ? last : originals).get(real);
  const note = (real: string, old: Version | undefined, fresh: Version | undefined): void => {
    if (!last.has(real)) first.set(real, old);
    const previous = last.get(real);
    // The run has changed what was moved here, so only the checkpoint has the old content.
    if (previous?.origin !== undefined && !isSame(previous, old)) first.delete(previous.origin);
    last.set(real, fresh);
  };
  for (const record of records) {
    const removed = new Map<string | undefined, Version>();
    for (const [index, { path: top }] of record.method === 'external' ? record.steps.entries() : [])
      for (const [real, entry] of record.after![index]!.length === 0
        ? byPath(top, withContent(record, record.before[index]!))
        : [])
        if (entry.hash) removed.set(entry.hash, { ...entry, origin: known(real)?.origin ?? real });
    for (const [index, { path: top, from, tailAt }] of record.steps.entries()) {
      const [before, after] = [record.before[index]!, withContent(record, record.after![index]!)];
      if (tailAt !== undefined) {
        const tail = { ...after[0]!, tailAt };
        const whole = before[0]!.size === 0 ? await appended(known(top), tail) : undefined;
        note(top, whole ? known(top) : before[0], whole ?? tail);
        continue;
      }
      // Git leaves many of the paths that it might have changed as they were.
      if (record.method === 'external' && from === undefined && isSameTree(before, after)) continue;
      const [old, fresh] = [byPath(top, before), byPath(top, after)];
      for (const entry of from === undefined ? [] : after) {
        const [source, real] = [childOf(from!, entry.path), childOf(top, entry.path)];
        const moved = completed(fresh.get(real)!, known(source));
        fresh.set(real, { ...moved, origin: known(source)?.origin ?? source });
        note(source, moved, undefined);
      }
      // Git's record shows a move as a removal and a new file with no content.
      if (record.method === 'external')
        for (const [real, entry] of fresh) {
          const source = entry.size > 0 && !entry.content ? removed.get(entry.hash) : undefined;
          if (source) fresh.set(real, { ...entry, content: source.content, origin: source.origin });
        }
      for (const real of new Set([...old.keys(), ...fresh.keys()]))
        note(real, old.get(real) && completed(old.get(real)!, known(real)), fresh.get(real));
    }
  }
  return { first, last };
}

/** The record of a move has no content, and that of a large one no hashes. */
function completed(entry: Version, known: Version | undefined): Version {
  if (entry.type !== 'file' || known?.type !== 'file' || known.tailAt || known.size !== entry.size) return entry;
  const isSameFile = entry.hash ? entry.hash === known.hash : entry.modifiedMs === known.modifiedMs;
  return isSameFile ? { ...entry, hash: known.hash, content: known.content } : entry;
}

/** Nothing, unless `base` ends where the tail starts. */
async function appended(base: Version | undefined, tail: Version): Promise<Version | undefined> {
  if (!base?.content || !tail.content || (base.tailAt ?? 0) + base.size !== tail.tailAt) return undefined;
  const content = function* (): Iterable<Buffer> {
    yield* base.content!();
    yield* tail.content!();
  };
  const { tailAt, origin } = base;
  return { ...tail, tailAt, origin, size: base.size + tail.size, content, hash: await drain(content, pacer()) };
}

async function isStillAt(real: string, { type, target, tailAt, size, hash, modifiedMs }: Version): Promise<boolean> {
  const stats = lstatOrNone(real);
  if (!stats || type === 'directory') return stats?.isDirectory() === true;
  const [pace, start] = [pacer(), tailAt ?? 0];
  const [now] = await scanTree(real, pace).catch(() => []);
  if (type === 'symlink') return now?.target === target;
  if (now?.type !== 'file' || (tailAt === undefined ? now.size !== size : now.size < start + size)) return false;
  if (hash === undefined) return now.modifiedMs === modifiedMs;
  const part = (): Iterable<Buffer> => tailOf(real, { ...now, size: start + size }, start).content!();
  return hash === (await drain(part, pace).catch(() => hash));
}

function isSame(one: Version | undefined, other: LiveEntry | undefined): boolean {
  return !one?.tailAt && isSameTree(one ? [one] : [], other ? [other] : []);
}

/** Each entry as the top of a tree of its own. */
function byPath(top: string, tree: Tree): Map<string, Version> {
  return new Map(tree.map((entry) => [childOf(top, entry.path), { ...entry, path: '' }]));
}
