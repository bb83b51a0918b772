// Where daemons are found. Each listens at an address of its own, then claims the next generation of its key with a
// record, which only one can create. So nobody ever removes a socket to take its place, and no lock can go stale.
import { connect } from 'node:net';
import { homedir } from 'node:os';
import path from 'node:path';
import { randomToken, sha256 } from '../base/digest.ts';
import { permissionDenied, systemCode } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { parseJsonIfValid } from '../base/text.ts';
import { link, readNames, remove, replaceFile, statOrNone, textIn } from '../system/files.ts';
import { builtFile, version } from '../system/installation.ts';
import { platform } from '../system/platform.ts';
import { chosenStateFolder, ensureStateFolder } from '../system/state-folder.ts';
import { Channel } from './channel.ts';
import { newSecret, verifyDaemon } from './proof.ts';

export interface DaemonRecord {
  name: string;
  key: string;
  generation: number;
}

/** Where a daemon listens. A named pipe has a secret too. */
export interface Endpoint {
  address: string;
  secret?: string;
}

const format = 1;

/** Names all that a daemon takes from its own process, not from a launch: its code, its Node and the meaning of `~`. */
export const ownKey = lazy(() => installedKey() ?? version);

/** The key of the code that is on the disk now, if there is any. */
export function installedKey(): string | undefined {
  const bundle = builtFile('main.cjs');
  const stats = statOrNone(bundle);
  return (
    stats && `${version}-${sha256(JSON.stringify([bundle, stats.mtimeMs, process.execPath, homedir()])).slice(0, 12)}`
  );
}

/**
 * Makes the daemons' folder the working directory, and gives its path. A socket's path may have only some hundred
 * bytes, which the path of the state folder can use up, so all names in this file are relative.
 */
export const enterDaemonFolder = lazy(() => {
  // A relative setting must keep its meaning.
  const folder = ensureStateFolder((process.env.SCOPEFS_STATE_DIR = chosenStateFolder()), 'daemon');
  process.chdir(folder);
  const { uid, mode } = statOrNone('.')!;
  if (!platform.isWindows && (uid !== process.getuid!() || (mode & 0o077) !== 0)) {
    throw permissionDenied(
      `${folder} is open to other users, who could then act as you. Remove it, or make it yours with mode 700.`,
    );
  }
  return folder;
});

export function logFile(): string {
  return path.join(enterDaemonFolder(), 'daemon.log');
}

/** The latest generation first. */
export function records(): DaemonRecord[] {
  enterDaemonFolder();
  return readNames('.')
    .flatMap((name) => {
      const [, key, generation] = /^(.+)\.(\d+)\.json$/.exec(name) ?? [];
      return key === undefined ? [] : [{ name, key, generation: Number(generation) }];
    })
    .toSorted((a, b) => b.generation - a.generation);
}

function ownRecords(): DaemonRecord[] {
  return records().filter(({ key }) => key === ownKey());
}

function endpointIn({ name }: DaemonRecord): Endpoint | undefined {
  // A later generation may have removed it, or a power cut emptied it.
  const stored = parseJsonIfValid(textIn(name) ?? '') as (Endpoint & { format: number }) | undefined;
  return stored?.format === format ? stored : undefined;
}

/** Nothing, when the record's daemon is gone. */
export async function dial(record: DaemonRecord | undefined): Promise<Channel | undefined> {
  const endpoint = record && endpointIn(record);
  const channel = endpoint && (await connectTo(endpoint.address));
  if (!channel || endpoint.secret === undefined || (await verifyDaemon(channel, endpoint.secret))) return channel;
  // Another account has the name now. If it was only a daemon that hangs, that one ends with its last client.
  remove(record!.name);
  return undefined;
}

function connectTo(address: string): Promise<Channel | undefined> {
  // A pipe that this user may not open is another account's.
  const gone = ['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE', ...(platform.isWindows ? ['EACCES', 'EPERM'] : [])];
  return new Promise((resolve, reject) => {
    const socket = connect({ path: address }, () => resolve(new Channel(socket)));
    socket.once('error', (error) => {
      if (gone.includes(systemCode(error) ?? '')) resolve(undefined);
      else reject(error);
    });
  });
}

/** A connection to the daemon of this installation, if it runs. */
export function dialOwnDaemon(): Promise<Channel | undefined> {
  return dial(ownRecords()[0]);
}

export function newEndpoint(): Endpoint {
  if (!platform.isWindows) return { address: `./${randomToken()}.sock` };
  return { address: String.raw`\\.\pipe\scopefs-${randomToken()}${randomToken()}`, secret: newSecret() };
}

/** Publishes an address that is listening. Gives the record's path, or nothing when another daemon serves already. */
export async function claim(endpoint: Endpoint): Promise<string | undefined> {
  for (;;) {
    const [latest] = ownRecords();
    const rival = await dial(latest);
    rival?.socket.destroy();
    if (rival) return undefined;

    const name = `${ownKey()}.${(latest?.generation ?? 0) + 1}.json`;
    if (!createWhole(name, JSON.stringify({ format, ...endpoint }))) continue;
    const [first, ...earlier] = ownRecords();
    if (first?.name === name) {
      earlier.forEach(removeStale);
      return path.resolve(name);
    }
    // The name was free only because a later generation had cleared it away.
    remove(name);
  }
}

/** False if the name is taken. A link, unlike an exclusive open, never shows a file that is still empty. */
function createWhole(name: string, content: string): boolean {
  const draft = `${process.pid}.draft`;
  replaceFile(draft, content);
  try {
    link(draft, name);
    return true;
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return false;
    throw error;
  } finally {
    remove(draft);
  }
}

function removeStale(record: DaemonRecord): void {
  const address = endpointIn(record)?.address;
  if (address !== undefined && !platform.isWindows) remove(path.basename(address));
  remove(record.name);
}
