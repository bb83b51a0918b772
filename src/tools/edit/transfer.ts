import path from 'node:path';
import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { MiB, SECOND } from '../../base/limits.ts';
import { ancestorsOf } from '../../base/nested-paths.ts';
import { childOf, isWithin } from '../../base/paths.ts';
import { pacer } from '../../base/scheduling.ts';
import { andMore } from '../../base/text.ts';
import type { Readable, Writable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { refuseRoot } from '../../guard/tree-judge.ts';
import { orAcrossDevices } from '../../journal/across-devices.ts';
import { bytesOf, ChangedMeanwhile, type LiveEntry, type Tree } from '../../journal/entry.ts';
import { Transaction, type ChangeContext, type Step } from '../../journal/transaction.ts';
import { requireMembersStayHidden, type ArchiveContext } from '../archives.ts';
import { refuseOverlaps } from './overlaps.ts';
import { replacementFile, requireRewritable, type TreeChange } from './rewrite.ts';

type Context = ChangeContext & ArchiveContext;

type TypedPair = Record<'source' | 'destination', string>;

interface Pair<Source extends Readable = Readable> {
  source: Source;
  destination: Writable;
}

/** The paths are those of the first pair. */
type Transferred = TreeChange & TypedPair;

/** As with `mv`, a destination that ends in `/` is a folder to put the source in, unless it is a folder's new name. */
function destinationOf(guard: Guard, source: Readable, typed: string, isShared: boolean): Writable {
  const isRenamedFolder = (): boolean =>
    source.stat()?.isDirectory() === true && guard.probe((silent) => !silent.entry('write', typed).stat()) === true;
  const isInto = (typed.endsWith('/') || typed.endsWith(path.sep)) && (isShared || !isRenamedFolder());
  const named = isInto ? path.join(guard.absolute(typed), path.basename(source.path)) : typed;
  const alike = guard.entry('write', named, { mayAsk: true });
  // A rename may be just what turns a name into its look-alike.
  return alike.real === source.real ? guard.entry('write', named, { exactName: true, mayAsk: true }) : alike;
}

async function checkPairs<Source extends Readable>(
  { guard, signal }: ChangeContext,
  typed: readonly TypedPair[],
  checkSource: (typed: string) => Source,
): Promise<Pair<Source>[]> {
  // A folder that several pairs lead into is no new name for one of them.
  const uses = new Map<string, number>();
  for (const absolute of typed.map(({ destination }) => guard.absolute(destination)))
    for (const folder of [absolute, ...ancestorsOf(absolute)]) uses.set(folder, (uses.get(folder) ?? 0) + 1);
  const pace = pacer(signal);
  const pairs: Pair<Source>[] = [];
  for (const { source: from, destination: to } of typed) {
    const source = checkSource(from);
    pairs.push({ source, destination: destinationOf(guard, source, to, uses.get(guard.absolute(to))! > 1) });
    await pace();
  }
  return pairs;
}

function summaryOf(verb: string, [first, ...rest]: readonly Pair[]): string {
  return `${verb} ${first!.source.path} to ${first!.destination.path}${andMore(rest.length)}`;
}

function resultOf([first]: readonly Pair[], steps: readonly Step[]): Omit<Transferred, 'undo_id' | 'notes'> {
  const entries = steps.reduce((sum, { after }) => sum + after.length, 0);
  return { source: first!.source.path, destination: first!.destination.path, entries };
}

const inTwoCalls = 'Drop one of the two pairs, or make it in a call of its own.';

/** All sources leave at once, so one may take the place of another. */
export async function move(context: Context, typed: readonly TypedPair[], overwrite: boolean): Promise<Transferred> {
  const { guard } = context;
  const pairs = await checkPairs(context, typed, (source) =>
    guard.entry('write', source, { mayAsk: true, whole: true }),
  );
  for (const { source, destination } of pairs) {
    refuseRoot(guard, source);
    refuseNesting(guard, source, destination);
  }
  const [sources, destinations] = [pairs.map(({ source }) => source), pairs.map(({ destination }) => destination)];
  const vacated = new Set(sources.map(({ real }) => real));
  const paths = [...destinations.filter(({ real }) => !vacated.has(real)), ...sources];
  refuseOverlaps(guard, sources, 'as a source', inTwoCalls);
  refuseOverlaps(guard, destinations, 'as a destination', inTwoCalls);
  if (pairs.length > 1) refuseOverlaps(guard, paths, 'in `pairs`', inTwoCalls);
  return orAcrossDevices((byCopy) =>
    Transaction.run(context, paths, async (transaction) => {
      const { judge, notes } = transaction;
      const steps: Step[] = [];
      for (const { source, destination } of pairs) {
        const isRespelled = transaction.isSameEntry(source, destination);
        const isFree = isRespelled || vacated.has(destination.real);
        if (!isFree) refuseSameFile(guard, source, destination);
        const after = await transaction.scan(source, (entry) => judge.requireMove(source, destination, entry));
        if (after.length === 0) throw guard.notFound(source);
        await requireMembersStayHidden(context, source, destination, after);
        const before = isFree ? [] : await scanReplaced(guard, transaction, after[0]!, source, destination, overwrite);
        steps.push({ from: source, target: destination, before, after });
      }
      const undo_id = await transaction.commit({ summary: summaryOf('move', pairs), steps, atOnce: { byCopy } });
      return { ...resultOf(pairs, steps), undo_id, notes };
    }),
  );
}

/** Each source is read as it was before the call. */
export async function copy(context: Context, typed: readonly TypedPair[], overwrite: boolean): Promise<Transferred> {
  const { guard } = context;
  const named = await checkPairs(context, typed, (source) => guard.readable(source));
  // A file is copied as it would be written: through a link, and with the mode and owner of the file that is there.
  const pairs = named.map(({ source, destination }) => ({
    source,
    destination: source.stat()?.isFile() ? guard.writable(destination.path, { mayAsk: true }) : destination,
  }));
  for (const { source, destination } of pairs) refuseNesting(guard, source, destination);
  const destinations = pairs.map(({ destination }) => destination);
  refuseOverlaps(guard, destinations, 'as a destination', inTwoCalls);
  const sources = pairs.map(({ source }) => source);
  const attempt = (busySince: number): Promise<Transferred> =>
    Transaction.run(context, [...destinations, ...sources], async (transaction) => {
      const steps: Step[] = [];
      for (const pair of pairs) steps.push(await copyStep(context, transaction, pair, overwrite, busySince));
      const undo_id = await transaction.commit({ summary: summaryOf('copy', pairs), steps });
      return { ...resultOf(named, steps), undo_id, notes: transaction.notes };
    });
  // A busy file must be read twice, so none is taken for busy until a source has changed. Some disks round their dates.
  const lately = Date.now() - 2 * SECOND;
  for (let tries = 1; ; tries++) {
    try {
      return await attempt(tries === 1 ? Infinity : lately);
    } catch (error) {
      const real = error instanceof ChangedMeanwhile ? error.real : undefined;
      if (real === undefined || tries === mostTries || !sources.some((source) => isWithin(real, source.real)))
        throw error;
    }
  }
}

const mostTries = 3;
const mostNotes = 3;
const mostHeldBytes = 64 * MiB;

/** So that it can be copied though it is replaced or removed before its turn. */
function inMemory(file: LiveEntry): LiveEntry {
  const [bytes, xattrs] = [bytesOf(file), file.readXattrs?.()];
  return { ...file, content: () => [bytes], readXattrs: () => xattrs };
}

async function copyStep(
  context: Context,
  transaction: Transaction,
  { source, destination }: Pair,
  overwrite: boolean,
  busySince: number,
): Promise<Step> {
  const { guard, umask } = context;
  const { judge, notes } = transaction;
  const admit = (entry: LiveEntry): void => {
    judge.require('read', source, entry);
    judge.require('write', destination, entry, source);
  };
  const originals: LiveEntry[] = [];
  const gone: string[] = [];
  let room = mostHeldBytes;
  // Such an entry was never judged, so it is not named.
  const onGone = (folder: LiveEntry): void =>
    void gone.push(`an entry of ${guard.show(childOf(source.path, folder.path))}`);
  for (const entry of await transaction.scan(source, admit, onGone)) {
    const isBusy = entry.type === 'file' && entry.modifiedMs! >= busySince;
    const now = isBusy ? transaction.scanAgain(source, entry) : entry;
    if (!now) gone.push(guard.show(childOf(source.path, entry.path)));
    else if (!isBusy || now.type !== 'file') originals.push(entry);
    else {
      const file = await transaction.allowingAppends(source, now);
      // Its content may decide, and is newer than the scan.
      admit(file);
      const isHeld = file.size <= Math.min(room, MiB);
      if (isHeld) room -= file.size;
      originals.push(isHeld ? inMemory(file) : file);
    }
  }
  if (gone.length > 0)
    notes.push(`Left out ${gone[0]}${andMore(gone.length - 1)}, which another program removed or renamed meanwhile.`);
  const [top] = originals;
  if (!top) throw guard.notFound(source);
  await requireMembersStayHidden(context, source, destination, originals);
  const before = await scanReplaced(guard, transaction, top, source, destination, overwrite);
  const old = top.type === 'file' && before[0]?.type === 'file' ? before[0] : undefined;
  if (old) {
    for (const note of requireRewritable(guard.show(destination.path), old))
      notes[Math.min(notes.length, mostNotes)] = notes.length < mostNotes ? note : 'So it is with more files.';
    return {
      target: destination,
      before,
      after: [{ ...replacementFile(old, umask, top.content!, top.size), copyOf: source.real }],
    };
  }
  // A new copy is the user's own, keeps its date, and carries no set-id bit.
  const own = { uid: undefined, gid: undefined, sharedInode: undefined };
  // The umask does not narrow it, but a default ACL does.
  const allowed = 0o777 & ~transaction.umaskAt(destination, 0);
  return {
    target: destination,
    before,
    after: originals.map((entry) => ({
      ...entry,
      ...own,
      mode: entry.mode & allowed,
      copyOf: entry === top ? source.real : undefined,
    })),
  };
}

/** Renaming a file onto its own hard link does nothing, and a link onto its target destroys both. */
function refuseSameFile(guard: Guard, source: Writable, destination: Writable): void {
  const [moved, replaced] = [source.stat('follow'), destination.stat()];
  if (!moved || moved.ino !== replaced?.ino || moved.dev !== replaced.dev) return;
  throw invalidRequest(
    `${guard.show(source.path)} and ${guard.show(destination.path)} are the same file. Delete the name that you do not want.`,
  );
}

function refuseNesting(guard: Guard, source: Readable, destination: Writable): void {
  if (!isWithin(destination.real, source.real)) return;
  const cause = destination.real === source.real ? 'is the source itself' : `lies inside ${guard.show(source.path)}`;
  throw invalidRequest(`The destination ${guard.show(destination.path)} ${cause}. Choose another.`);
}

/** What is at the destination, if it may be replaced. */
async function scanReplaced(
  guard: Guard,
  transaction: Transaction,
  incoming: LiveEntry,
  source: Readable,
  destination: Writable,
  overwrite: boolean,
): Promise<Tree> {
  const { judge } = transaction;
  const old = transaction.scanTop(destination);
  if (!old) return [];
  const shown = guard.show(destination.path);
  // People and models often mean "into this folder", which must never replace the folder.
  const inside = `To put it inside that folder, give the whole new path: ${guard.show(path.join(destination.path, path.basename(source.path)))}`;
  if (old.type === 'directory' && (incoming.type !== 'directory' || isWithin(source.real, destination.real))) {
    throw new ScopeError('already_exists', `${shown} is a folder. ${inside}`);
  }
  if (!overwrite) {
    throw new ScopeError(
      'already_exists',
      `${shown} already exists. Pass \`overwrite\`: true to replace it${old.type === 'directory' ? ` and all that it holds. ${inside}` : '.'}`,
    );
  }
  if (old.type === 'file') requireRewritable(shown, old);
  refuseRoot(guard, destination);
  return transaction.scan(destination, (entry) =>
    entry.path === '' ? judge.require('write', destination, entry) : judge.requireOrConfirm(destination, entry),
  );
}
