import { withoutEscapes } from '../base/text.ts';
import { auditFolder, readAudit, type LoggedEntry } from '../engine/audit-log.ts';
import { recoverAtStart } from '../journal/active.ts';
import { diffOfChange } from '../journal/change-diff.ts';
import { findChange, listChanges, type ChangeHeading } from '../journal/history.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print } from './print.ts';

const shownByDefault = 20;
const pathsShown = 3;

export async function run(line: CommandLine): Promise<number> {
  const [id, extra] = line.positionals;
  if (extra !== undefined) throw usageError('history takes at most one ID.');
  const limit = line.integer('limit', 1) ?? shownByDefault;
  await recoverAtStart();
  if (id !== undefined) {
    await printWithDiff(id);
    return 0;
  }

  const client = line.value('client');
  let shown = 0;
  for (const change of listChanges()) {
    if (client !== undefined && change.client !== client) continue;
    if (shown === 0) print('Changes, newest first:');
    if (line.has('diff')) await printWithDiff(change.id);
    else print(changeLine(change));
    if (++shown === limit) break;
  }
  if (shown === 0) print('No changes.');

  const calls = readAudit(limit, client);
  print(calls.length === 0 ? '\nNo calls.' : `\nCalls, newest first (all are in ${auditFolder()}):`);
  for (const call of calls) print(callLine(call));
  return 0;
}

async function printWithDiff(id: string): Promise<void> {
  const change = findChange(id);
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
  duration_ms,
}: LoggedEntry): string {
  const unnamed = paths.length + more_paths - pathsShown;
  const what = [tool, command ?? [], paths.slice(0, pathsShown), unnamed > 0 ? `and ${unnamed} more` : []]
    .flat()
    .join(' ');
  const fields = [time, client ?? '-', what, error ? `${decision} (${error})` : decision, `${duration_ms} ms`];
  // A caller chooses its paths, and must not be able to forge a line with one.
  return withoutEscapes(fields.join('  ').replaceAll('\n', String.raw`\n`));
}

/** One line for a change in the journal. */
export function changeLine({ id, time, client, summary, undoable }: ChangeHeading): string {
  return withoutEscapes(
    `${id}  ${time}  ${client}  ${summary.replaceAll('\n', ' ')}${undoable ? '' : '  (too large to undo)'}`,
  );
}
