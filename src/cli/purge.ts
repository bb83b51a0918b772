import { createInterface } from 'node:readline/promises';
import { formatBytes, plural } from '../base/text.ts';
import { measureStorage, purgeAll } from '../engine/storage.ts';
import type { StorageView } from '../engine/views.ts';
import { purgeChange } from '../journal/purge.ts';
import { createEngine } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print } from './print.ts';

export async function run(line: CommandLine): Promise<number> {
  const [id, extra] = line.positionals;
  if (extra !== undefined) throw usageError('purge takes at most one ID.');
  const engine = createEngine();
  await engine.recover();
  const subject = id === undefined ? describe(await measureStorage(engine)) : `the change ${id}`;
  const loss = 'The journal may hold the only copy of what was deleted or replaced.';
  if (!line.has('yes') && !process.stdin.isTTY && id === undefined)
    throw usageError(`${loss} There is no terminal to ask at: add --yes to forget ${subject} for good.`);
  if (!line.has('yes') && process.stdin.isTTY && !(await agrees(`${loss} Forget ${subject} for good?`))) return 1;
  await (id === undefined ? purgeAll(engine) : purgeChange(engine.journal, id));
  print(`Forgot ${subject}. The saved copies are gone, and your files have not been touched.`);
  return 0;
}

async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  return /^y/i.test(answer);
}

function describe({ changes, journalBytes, cacheBytes }: StorageView): string {
  return `${plural(changes, 'change')} (${formatBytes(journalBytes)}) and ${formatBytes(cacheBytes)} of caches`;
}
