import { ConfirmationNeeded } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import type { Engine } from '../engine/engine.ts';
import { ChangeHistory } from '../engine/history.ts';
import { saveOldFiles, undoAsUser } from '../engine/user-undo.ts';
import type { UndoChoice } from '../engine/views.ts';
import { isChangeId } from '../journal/history.ts';
import { createEngine } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { changeLine, listedLine, row } from './listing.ts';
import { print } from './print.ts';

export async function run(line: CommandLine): Promise<number> {
  const [id, extra] = line.positionals;
  if (extra !== undefined || (id !== undefined && line.has('since')))
    throw usageError('undo takes one ID, or --since.');
  if (id !== undefined && line.has('client')) throw usageError('--client goes with --since, or with no ID.');
  if (line.has('save') && (id === undefined || line.has('dry-run')))
    throw usageError('--save takes one ID, and no --dry-run.');
  const engine = createEngine();
  if (line.has('save')) return printSaved(await saveOldFiles(engine, id!));
  if (id === undefined && !line.has('since')) return printChanges(engine, line.value('client'));

  const dryRun = line.has('dry-run');
  const confirm = (question: string): void => {
    if (!line.has('yes')) throw new ConfirmationNeeded(question, 'Add --yes to agree.');
  };
  const choice = id === undefined ? chosenSince(line) : { id };
  const { changes, files, notes, undoId } = await undoAsUser(engine, choice, { dryRun, confirm });
  const would = dryRun ? 'would be ' : '';
  if (changes.length === 0) print('There is no change to take back since then.');
  if (id === undefined) for (const change of changes) print(`${would}undone ${changeLine(change)}`);
  for (const { path, action } of files) print(row(`${would}${action} ${path}`));
  notes.forEach(print);
  if (undoId) print(`To make the change${changes.length > 1 ? 's' : ''} again: scopefs undo ${undoId}`);
  return 0;
}

function printSaved(folders: readonly string[]): number {
  if (folders.length === 0) print('The record of this change holds no whole old file.');
  else print(row(`Nothing was undone. The old files, under their full paths, are saved in ${folders.join(' and ')}.`));
  return 0;
}

function chosenSince(line: CommandLine): UndoChoice {
  const since = line.value('since')!;
  return { since: isChangeId(since) ? since : line.time('since')!, client: line.value('client') };
}

async function printChanges(engine: Engine, client: string | undefined): Promise<number> {
  await engine.recover();
  const changes = await new ChangeHistory(engine.journal).list({ client }, limits.changesPerPage);
  for (const change of changes) print(listedLine(change));
  print(
    changes.length === 0
      ? 'The journal has no changes.'
      : 'Take one back with: scopefs undo ID, or with its later ones: scopefs undo --since ID',
  );
  return 0;
}
