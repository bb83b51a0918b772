import { ConfirmationNeeded } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { withoutEscapes } from '../base/text.ts';
import { Guard } from '../guard/guard.ts';
import { findChange, isChangeId, listChangesWithUndos, type PastChange } from '../journal/history.ts';
import type { Journal } from '../journal/journal.ts';
import { changesSince } from '../journal/since.ts';
import { unrestrictedPolicy } from '../policy/compile.ts';
import { Authority } from '../system/authority.ts';
import { undoChanges } from '../tools/undo/undo.ts';
import { createEngine } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { changeLine } from './history.ts';
import { print } from './print.ts';

export async function run(line: CommandLine): Promise<number> {
  const [id, extra] = line.positionals;
  if (extra !== undefined || (id !== undefined && line.has('since'))) throw usageError('undo takes one ID, or --since.');
  if (id !== undefined && line.has('client')) throw usageError('--client goes with --since, or with no ID.');
  const engine = createEngine();
  const { journal } = engine;
  await engine.recover();
  if (id === undefined && !line.has('since')) return printChanges(journal, line.value('client'));

  const changes = id === undefined ? chosenSince(journal, line) : [findChange(journal, id)];
  const dryRun = line.has('dry-run');
  const { umask, environment } = line.launch();
  const confirm = (question: string): void => {
    if (!line.has('yes')) throw new ConfirmationNeeded(question, 'Add --yes to agree.');
  };
  const guard = new Guard(Authority.ambient('no scope binds the person at a shell'), unrestrictedPolicy());
  const author = { identity: 'user', clientName: 'user' };
  const context = { journal, guard, author, tool: 'undo', umask, environment, confirm };
  const { files, notes, undoId } = await undoChanges({ ...context, announce: (_, make) => make() }, changes, dryRun);
  const would = dryRun ? 'would be ' : '';
  if (changes.length === 0) print('There is no change to take back since then.');
  if (id === undefined) for (const change of changes) print(`${would}undone ${changeLine(change)}`);
  for (const { path, action } of files) print(withoutEscapes(`${would}${action} ${path}`));
  notes.forEach(print);
  if (undoId) print(`To make the change${changes.length > 1 ? 's' : ''} again: scopefs undo ${undoId}`);
  return 0;
}

/** An id stands for the changes of its own client, and a time for those of all. */
function chosenSince(journal: Journal, line: CommandLine): PastChange[] {
  const [since, client] = [line.value('since')!, line.value('client')];
  const first = isChangeId(since) ? findChange(journal, since) : undefined;
  return changesSince(journal, {
    start: first?.id ?? line.time('since')!,
    picks: (change) => (client === undefined ? !first || change.identity === first.identity : change.client === client),
  });
}

function printChanges(journal: Journal, client: string | undefined): number {
  let count = 0;
  for (const change of listChangesWithUndos(journal)) {
    if (client !== undefined && change.client !== client) continue;
    if (count++ === limits.changesPerPage) break;
    print(changeLine(change) + (change.undoneBy ? '  (undone)' : ''));
  }
  print(count === 0 ? 'The journal has no changes.' : 'Take one back with: scopefs undo ID, or with its later ones: scopefs undo --since ID');
  return 0;
}
