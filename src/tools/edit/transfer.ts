import path from 'node:path';
import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import type { Readable, Writable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { refuseRoot } from '../../guard/tree-judge.ts';
import type { LiveEntry, Tree } from '../../journal/entry.ts';
import { moveSteps, orAcrossDevices } from '../../journal/move-steps.ts';
import { Transaction, type ChangeContext } from '../../journal/transaction.ts';
import { replacementFile, requireRewritable, type TreeChange } from './rewrite.ts';

interface TransferRequest {
  source: string;
  destination: string;
  overwrite?: boolean;
}

type Transferred = TreeChange & Record<'source' | 'destination', string>;

/** As with `mv`, a destination that ends in `/` is a folder to put the source in, unless it is a folder's new name. */
function destinationOf(guard: Guard, source: Readable, typed: string): Writable {
  const isRenamedFolder = (): boolean =>
    source.stat()?.isDirectory() === true && guard.probe((silent) => !silent.entry('write', typed).stat()) === true;
  const isInto = (typed.endsWith('/') || typed.endsWith(path.sep)) && !isRenamedFolder();
  const named = isInto ? path.join(guard.absolute(typed), path.basename(source.path)) : typed;
  const alike = guard.entry('write', named, { mayAsk: true });
  // A rename may be just what turns a name into its look-alike.
  return alike.real === source.real ? guard.entry('write', named, { exactName: true, mayAsk: true }) : alike;
}

export function move(context: ChangeContext, { overwrite = false, ...typed }: TransferRequest): Promise<Transferred> {
  const { guard } = context;
  const source = guard.entry('write', typed.source, { mayAsk: true });
  const destination = destinationOf(guard, source, typed.destination);
  refuseRoot(guard, source);
  refuseNesting(guard, source, destination);
  const summary = `move ${source.path} to ${destination.path}`;
  return orAcrossDevices((byCopy) =>
    Transaction.run(context, [destination, source], async (transaction) => {
      const { judge } = transaction;
      const isRespelled = transaction.isSameEntry(source, destination);
      if (!isRespelled) refuseSameFile(source, destination);
      const moved = await transaction.scan(source, (entry) => judge.requireMove(source, destination, entry));
      if (moved.length === 0) throw guard.notFound(source);
      const replaced = isRespelled
        ? []
        : await scanReplaced(guard, transaction, moved[0]!, source, destination, overwrite);
      const steps = await moveSteps(
        { from: source, target: destination, before: replaced, after: moved },
        byCopy,
        transaction.pace,
      );
      const undo_id = await transaction.commit({ summary, steps });
      return {
        source: source.path,
        destination: destination.path,
        entries: moved.length,
        undo_id,
        notes: transaction.notes,
      };
    }),
  );
}

export function copy(context: ChangeContext, { overwrite = false, ...typed }: TransferRequest): Promise<Transferred> {
  const { guard } = context;
  const source = guard.readable(typed.source);
  const named = destinationOf(guard, source, typed.destination);
  // A file is copied as it would be written: through a link, and with the mode and owner of the file that is there.
  const destination = source.stat()?.isFile() ? guard.writable(named.path, { mayAsk: true }) : named;
  refuseNesting(guard, source, destination);
  const summary = `copy ${source.path} to ${destination.path}`;
  return Transaction.run(context, [destination, source], async (transaction) => {
    const { judge } = transaction;
    const originals = await transaction.scan(source, (entry) => {
      judge.require('read', source, entry);
      judge.require('write', destination, entry, source);
    });
    const [top] = originals;
    if (!top) throw guard.notFound(source);
    const before = await scanReplaced(guard, transaction, top, source, destination, overwrite);
    const old = top.type === 'file' && before[0]?.type === 'file' ? before[0] : undefined;
    // A new copy is the user's own, keeps its date, and carries no set-id bit.
    const after = old
      ? [replacementFile(old, context.umask, top.content!, top.size)]
      : originals.map((entry) => ({
          ...entry,
          mode: entry.mode & 0o777,
          uid: undefined,
          gid: undefined,
          sharedInode: undefined,
        }));
    const undo_id = await transaction.commit({ summary, steps: [{ target: destination, before, after }] });
    const { notes } = transaction;
    if (old) notes.push(...requireRewritable(guard.show(destination.path), old));
    return { source: source.path, destination: named.path, entries: after.length, undo_id, notes };
  });
}

/** Renaming a file onto its own hard link does nothing, and a link onto its target destroys both. */
function refuseSameFile(source: Writable, destination: Writable): void {
  const [moved, replaced] = [source.stat('follow'), destination.stat()];
  if (!moved || moved.ino !== replaced?.ino || moved.dev !== replaced.dev) return;
  throw invalidRequest('The source and the destination are the same file. Delete the name that you do not want.');
}

function refuseNesting(guard: Guard, source: Readable, destination: Writable): void {
  if (!isWithin(destination.real, source.real)) return;
  const cause = destination.real === source.real ? 'is the source itself' : `lies inside ${guard.show(source.path)}`;
  throw invalidRequest(`The destination ${cause}. Choose another.`);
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
