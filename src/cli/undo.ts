import { ConfirmationNeeded } from '../base/errors.ts';
import { withoutEscapes } from '../base/text.ts';
import { Guard } from '../guard/guard.ts';
import { findChange, listChanges } from '../journal/history.ts';
import type { Journal } from '../journal/journal.ts';
import { unrestrictedPolicy } from '../policy/compile.ts';
import { Authority } from '../system/authority.ts';
import { undoChange } from '../tools/undo/undo.ts';
import { createEngine } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { changeLine } from './history.ts';
import { print } from './print.ts';

const listed = 20;

export async function run(line: CommandLine): Promise<number> {
  const [id, extra] = line.positionals;
  if (extra !== undefined) throw usageError('undo takes one ID.');
  const engine = createEngine();
  const { journal } = engine;
  await engine.recover();
  if (id === undefined) return listRecent(journal);

  const change = findChange(journal, id);
  const dryRun = line.has('dry-run');
  const { umask, environment } = line.launch();
  const confirm = (question: string): void => {
    if (!line.has('yes')) throw new ConfirmationNeeded(question, 'Add --yes to agree.');
  };
  const guard = new Guard(Authority.ambient('no scope binds the person at a shell'), unrestrictedPolicy());
  const author = { identity: 'user', clientName: 'user' };
  const context = { journal, guard, author, tool: 'undo', umask, environment, confirm };
  const { files, notes, undoId } = await undoChange({ ...context, announce: (_, make) => make() }, change, dryRun);
  for (const { path, action } of files) print(withoutEscapes(`${dryRun ? 'would be ' : ''}${action} ${path}`));
  notes.forEach(print);
  if (undoId) print(`To make the change again: scopefs undo ${undoId}`);
  return 0;
}

function listRecent(journal: Journal): number {
  let count = 0;
  for (const change of listChanges(journal)) {
    if (count++ === listed) break;
    print(changeLine(change));
  }
  print(count === 0 ? 'The journal has no changes.' : 'Take one back with: scopefs undo ID');
  return 0;
}
