import path from 'node:path';
import { andMore, withoutEscapes } from '../base/text.ts';
import { readAudit, type LoggedEntry } from '../engine/audit-log.ts';
import type { Engine } from '../engine/engine.ts';
import { diffOfChange } from '../journal/change-diff.ts';
import { findChange, listChanges, type ChangeHeading } from '../journal/history.ts';
import { createEngine } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print } from './print.ts';

const shownByDefault = 20;
const pathsShown = 3;

export async function run(line: CommandLine): Promise<number> {
  const [id, extra] = line.positionals;
  if (extra !== undefined) throw usageError('history takes at most one ID.');
  const limit = line.integer('limit', 1) ?? shownByDefault;
  const engine = createEngine();
  await engine.recover();
  if (id !== undefined) {
    await printWithDiff(engine, id);
    return 0;
  }

  const client = line.value('client');
  let shown = 0;
  for (const change of listChanges(engine.journal)) {
    if (client !== undefined && change.client !== client) continue;
    if (shown === 0) print('Changes, newest first:');
    if (!line.has('diff')) print(changeLine(change));
    else await printWithDiff(engine, change.id).catch(() => print(`${change.id}  is damaged, and has no diff.`));
    if (++shown === limit) break;
  }
  if (shown === 0) print('No changes.');

  const folder = path.join(engine.stateFolder, 'audit');
  const calls = readAudit(folder, limit, client);
  print(calls.length === 0 ? '\nNo calls.' : `\nCalls, newest first (all are in ${folder}):`);
  for (const call of calls) print(callLine(call));
  return 0;
}

async function printWithDiff({ journal }: Engine, id: string): Promise<void> {
  const change = findChange(journal, id);
  print(changeLine(change));
  print(await diffOfChange(change));
}

function callLine({
  time,
  client,
  tool,
  command,
  paths,
  more_paths = 0,
  decision,
  error,
  approval_id,
  duration_ms,
}: LoggedEntry): string {
  const what =
    [tool, command ?? [], paths.slice(0, pathsShown)].flat().join(' ') +
    andMore(paths.length + more_paths - pathsShown);
  const fields = [time, client ?? '-', what, error ? `${decision} (${error})` : decision, `${duration_ms} ms`];
  if (approval_id) fields.push(`approval ${approval_id}`);
  // A caller chooses its paths, and must not be able to forge a line with one.
  return withoutEscapes(fields.join('  ').replaceAll('\n', String.raw`\n`));
}

/** One line for a change in the journal. */
export function changeLine({ id, time, client, summary, undoable }: ChangeHeading): string {
  return withoutEscapes(
    `${id}  ${time}  ${client}  ${summary.replaceAll('\n', ' ')}${undoable ? '' : '  (too large to undo)'}`,
  );
}
