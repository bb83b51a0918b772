// The flags with which clients were launched, so that another process can work out their rights.
import path from 'node:path';
import { sha256 } from '../base/digest.ts';
import { unlessFailing } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { parseJsonIfValid } from '../base/text.ts';
import type { Author } from '../journal/lock.ts';
import type { Launch } from '../policy/launch.ts';
import { namesInFolder, remove, replaceFile, statOrNone, textIn } from '../system/files.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import type { Named } from './label.ts';

export interface KnownClient extends Named {
  key: string;
  launch: Launch;
  startedMs?: number;
}

const format = 1;
const folderName = 'clients';

/** The host's variables may be secrets, so only PATH is kept, by which programs are found. */
export function knownClient(launch: Launch, { client, host }: Named): KnownClient {
  const { cwd, roots, permissions, readOnly, read, deny, unprotect, exec, allow } = launch;
  const scope = [cwd, roots, permissions, readOnly, read, deny, unprotect, exec, allow];
  const key = sha256(JSON.stringify([client, host, scope])).slice(0, 16);
  return {
    key,
    client,
    host,
    launch: { ...launch, environment: { PATH: launch.environment.PATH ?? '' }, variables: {} },
  };
}

/** Gives the client's key. Serving needs no state folder, so this never fails. */
export function rememberClient(stateFolder: string, launch: Launch, { clientName, host }: Author): string {
  const known = knownClient(launch, { client: clientName, host });
  unlessFailing(() => {
    replaceFile(
      path.join(ensureStateFolder(stateFolder, folderName), known.key),
      JSON.stringify({ format, ...known, startedMs: Date.now() }),
    );
    for (const file of newestFirst(stateFolder).slice(limits.knownClients)) remove(file);
  });
  return known.key;
}

/** The most recently started first. */
export function rememberedClients(stateFolder: string): KnownClient[] {
  return newestFirst(stateFolder).flatMap((file) => {
    const stored = parseJsonIfValid(textIn(file) ?? '') as (KnownClient & { format: number }) | undefined;
    return stored?.format === format ? [stored] : [];
  });
}

function newestFirst(stateFolder: string): string[] {
  return namesInFolder(path.join(stateFolder, folderName))
    .map((name) => path.join(stateFolder, folderName, name))
    .map((file) => ({ file, timeMs: statOrNone(file)?.mtimeMs ?? 0 }))
    .toSorted((a, b) => b.timeMs - a.timeMs)
    .map(({ file }) => file);
}
