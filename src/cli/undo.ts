import { ConfirmationNeeded } from '../base/errors.ts';
import { withoutEscapes } from '../base/text.ts';
import { recoverAtStart } from '../journal/active.ts';
import { findChange, listChanges } from '../journal/history.ts';
import { undoAsUser, undoWithGit } from '../tools/undo/undo.ts';
import { usageError, type CommandLine } from './flags.ts';
import { changeLine } from './history.ts';
import { print } from './print.ts';

const listed = 20;

export async function run(line: CommandLine): Promise<number> {
  const [id, extra] = line.positionals;
  if (extra !== undefined) throw usageError('undo takes one ID.');
  await recoverAtStart();
  if (id === undefined) return listRecent();

  const change = findChange(id);
  const dryRun = line.has('dry-run');
  const { umask, environment } = line.launch();
  const confirm = (question: string): void => {
    if (!line.has('yes')) throw new ConfirmationNeeded(question, 'Add --yes to agree.');
  };
  const context = { author: { identity: 'user', clientName: 'user' }, tool: 'undo', umask, confirm };
  const { files, notes, undoId } = await undoWithGit(change, { environment, dryRun }, (reversed) =>
    undoAsUser(context, reversed, dryRun),
  );
  for (const { path, action } of files) print(withoutEscapes(`${dryRun ? 'would be ' : ''}${action} ${path}`));
  notes.forEach(print);
  if (undoId) print(`To make the change again: scopefs undo ${undoId}`);
  return 0;
}

function listRecent(): number {
  let count = 0;
  for (const change of listChanges()) {
    if (count++ === listed) break;
    print(changeLine(change));
  }
  print(count === 0 ? 'The journal has no changes.' : 'Take one back with: scopefs undo ID');
  return 0;
}
