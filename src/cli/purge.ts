import { ConfirmationNeeded } from '../base/errors.ts';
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
  if (id !== undefined) {
    await purgeChange(engine.journal, id);
    print(`Forgot the change ${id}. Its files are as they were, and it can no longer be undone.`);
    return 0;
  }
  if (!line.has('yes')) {
    const stored = await measureStorage(engine);
    if (stored.journalBytes > 0)
      throw new ConfirmationNeeded(`Forget ${describe(stored)}? None could be undone after.`, 'Add --yes to agree.');
  }
  print(`Forgot ${describe(await purgeAll(engine))}.`);
  return 0;
}

function describe({ changes, journalBytes, cacheBytes }: StorageView): string {
  return `${plural(changes, 'change')} (${formatBytes(journalBytes)}) and ${formatBytes(cacheBytes)} of caches`;
}
