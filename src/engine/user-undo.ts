import { sha256 } from '../base/digest.ts';
import { ScopeError, type Confirm } from '../base/errors.ts';
import { pacer } from '../base/scheduling.ts';
import { Guard } from '../guard/guard.ts';
import { findChange, oldFilesOf, type ChangeHeading, type PastChange } from '../journal/history.ts';
import type { Journal } from '../journal/journal.ts';
import { setAsideFiles } from '../journal/set-aside.ts';
import { changesSince } from '../journal/since.ts';
import { unrestrictedPolicy } from '../policy/compile.ts';
import { Authority } from '../system/authority.ts';
import { undoChanges } from '../tools/undo/undo.ts';
import type { Engine } from './engine.ts';
import { isNamed, labelOf } from './label.ts';
import { launchOf } from './launch.ts';
import type { UndoChoice, UndoOptions, UndoView } from './views.ts';

/** Takes back changes of any client, all or nothing. No scope binds it. */
export async function undoAsUser(
  engine: Engine,
  choice: UndoChoice,
  { dryRun = false, previewed, confirm }: UndoOptions & { confirm: Confirm },
): Promise<UndoView> {
  const { journal } = engine;
  await engine.recover();
  const changes = chosen(journal, choice);
  const digest = sha256(changes.map(({ id }) => id).join());
  if (previewed !== undefined && previewed !== digest)
    throw new ScopeError(
      'conflict',
      'There have been more changes since the preview, so nothing was done. Look again.',
    );

  const { umask, environment } = launchOf({});
  const guard = usersGuard();
  const author = { identity: 'user', clientName: 'user' };
  const context = { journal, guard, author, tool: 'undo', umask, environment, confirm };
  const undone = await undoChanges(
    { ...context, announce: (paths, make) => engine.roots.announce({ by: 'user', paths }, make) },
    changes,
    dryRun,
  );
  const listed = changes.map((change) => {
    const { id, time, summary, undoable } = change;
    return { id, timeMs: Date.parse(time), who: labelOf(change), summary, undoable };
  });
  return { ...undone, changes: listed, digest };
}

/** Copies the old files of a change to the state folder, whatever has happened since. Gives each copy's folder. */
export async function saveOldFiles(engine: Engine, id: string): Promise<string[]> {
  const { journal } = engine;
  await engine.recover();
  return setAsideFiles({ journal, guard: usersGuard() }, oldFilesOf(findChange(journal, id)), pacer());
}

function usersGuard(): Guard {
  return new Guard(Authority.ambient('no scope binds the user'), unrestrictedPolicy());
}

function chosen(journal: Journal, choice: UndoChoice): PastChange[] {
  if ('id' in choice) return [findChange(journal, choice.id)];
  const { since, client, ofAll } = choice;
  const first = typeof since === 'string' ? findChange(journal, since) : undefined;
  const picks = (change: ChangeHeading): boolean =>
    first && client === undefined && !ofAll ? change.identity === first.identity : isNamed(change, client);
  return changesSince(journal, { start: since, picks });
}
