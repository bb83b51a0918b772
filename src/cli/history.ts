import { homedir } from 'node:os';
import { resolveTyped } from '../base/paths.ts';
import { andMore } from '../base/text.ts';
import { auditFolder, readAudit, type LoggedEntry } from '../engine/audit-log.ts';
import type { Engine } from '../engine/engine.ts';
import { ChangeHistory, listedChange, matches, type HistoryFilter, type ListedChange } from '../engine/history.ts';
import { labelOf } from '../engine/label.ts';
import { diffOfChange } from '../journal/change-diff.ts';
import { changesUndoneBy, findChange } from '../journal/history.ts';
import { realPath } from '../system/real-path.ts';
import { createEngine } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { listedLine, localTime, row } from './listing.ts';
import { print } from './print.ts';

const shownByDefault = 20;
const pathsShown = 3;

/** `diff` is `null` for a damaged record. */
type ShownChange = ListedChange & { diff?: string | null };

export async function run(line: CommandLine): Promise<number> {
  const [id, extra] = line.positionals;
  if (extra !== undefined) throw usageError('history takes at most one ID.');
  const filter = filterOf(line);
  // Whoever asks for all since a time means all of it.
  const limit = line.integer('limit', 1) ?? (line.has('since') ? Infinity : shownByDefault);
  const engine = createEngine();
  await engine.recover();
  const { journal } = engine;
  const history = new ChangeHistory(journal);
  if (id !== undefined) {
    const change = findChange(journal, id);
    const [listed = listedChange(change)] = await history.list({}, 1, (each) => each === id);
    const shown = { ...listed, diff: await diffOfChange(engine, change) };
    print(line.has('json') ? JSON.stringify(changeJson(shown)) : changeText(shown));
    return 0;
  }

  // One more than is shown tells whether there are more.
  const found = await history.list(filter, limit + 1);
  const changes: ShownChange[] = found.slice(0, limit);
  if (line.has('diff')) for (const change of changes) change.diff = await diffOf(engine, change.id).catch(() => null);
  const folder = auditFolder(engine.stateFolder);
  const logged = readAudit(folder, limit + 1, (entry) => matches(entry, filter));
  const calls = logged.slice(0, limit);
  const more = { more_changes: found.length > limit, more_calls: logged.length > limit };
  if (line.has('json')) {
    print(JSON.stringify({ changes: changes.map(changeJson), calls, ...more }));
    return 0;
  }
  print(changes.length === 0 ? 'No changes.' : 'Changes, newest first:');
  for (const change of changes) print(changeText(change));
  if (more.more_changes) print('There are older changes. Raise --limit, or give --since.');
  print(calls.length === 0 ? '\nNo calls.' : `\nCalls, newest first (all are in ${folder}):`);
  for (const call of calls) print(callLine(call));
  return 0;
}

function filterOf(line: CommandLine): HistoryFilter {
  const typed = line.value('path');
  const path = typed && resolveTyped(typed, process.cwd(), homedir());
  return {
    client: line.value('client'),
    sinceMs: line.time('since'),
    paths: path ? [path, realPath(path)] : undefined,
  };
}

async function diffOf(engine: Engine, id: string): Promise<string> {
  return diffOfChange(engine, findChange(engine.journal, id));
}

function changeText(change: ShownChange): string {
  const git = change.git.map(({ repository, effects }) => `    ${row(`In ${repository}:`, effects.join(' '))}\n`);
  return change.diff === null
    ? `${change.id}  is damaged, and has no diff.`
    : `${listedLine(change)}\n${git.join('')}${change.diff ?? ''}`;
}

function changeJson(change: ShownChange): object {
  const { id, time, client, host, tool, summary, paths, undoable, undoneBy, failed, git, diff } = change;
  return {
    id,
    time,
    client,
    host,
    tool,
    summary,
    paths,
    undoable,
    undoes: changesUndoneBy(change),
    undone_by: undoneBy,
    failed,
    git: git.length > 0 ? git : undefined,
    diff,
  };
}

function callLine(call: LoggedEntry): string {
  const { time, tool, command, paths, more_paths = 0, decision, error, approval_id, duration_ms } = call;
  const what =
    [tool, command ?? [], paths.slice(0, pathsShown)].flat().join(' ') +
    andMore(paths.length + more_paths - pathsShown);
  const outcome = error ? `${decision} (${error})` : decision;
  const approval = approval_id ? [`approval ${approval_id}`] : [];
  return row(localTime(Date.parse(time)), labelOf(call), what, outcome, `${duration_ms} ms`, ...approval);
}
