// How a console sees the servers of other processes, through `running/` in the state folder:
//   watched    touched by a console while its page is open, and holds since when. Without it, servers write nothing here.
//   ID.json    one server's state, touched each second. So a server that was killed drops out by itself.
//   ID.stop    asks whoever runs the program with this id to stop it. Only its own server ever signals it.
import path from 'node:path';
import { randomToken } from '../base/digest.ts';
import { invalidRequest, unlessFailing } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { limits } from '../base/limits.ts';
import { parseJsonIfValid } from '../base/text.ts';
import type { SharedRoots } from '../catalog/shared-roots.ts';
import { exists, namesInFolder, remove, replaceFile, setTimes, statOrNone, textIn } from '../system/files.ts';
import { version } from '../system/installation.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import type { ServersView, ServerView } from './views.ts';

/** A workspace, as far as it is shown. */
interface PresentClient {
  closed: AbortSignal;
  hostName: string | undefined;
  key(): string;
  describe(): ServerView['clients'][number];
  stopPrograms(isAskedToStop: (id: string) => boolean): void;
}

const format = 1;
const folderName = 'running';

/** One engine's side. While no console is open, it costs one `stat` a second. */
export class Presence {
  readonly #clients = new Set<PresentClient>();
  readonly #name = lazy(() => `${randomToken()}.json`);
  #timer: NodeJS.Timeout | undefined;
  #published: string | undefined;

  constructor(private readonly engine: { stateFolder: string; roots: SharedRoots }) {}

  add(client: PresentClient): void {
    this.#clients.add(client);
    client.closed.addEventListener('abort', () => this.#clients.delete(client));
    this.#timer ??= setInterval(() => unlessFailing(() => this.#tick()), limits.presenceMs).unref();
  }

  close(): void {
    clearInterval(this.#timer);
    if (this.#published !== undefined) unlessFailing(() => remove(this.#fileOf(this.#name())));
  }

  #tick(): void {
    for (const client of this.#clients) {
      // A host's rights can be looked at after it has gone.
      if (client.hostName !== undefined) client.key();
      client.stopPrograms((id) => exists(this.#fileOf(`${id}.stop`)));
    }
    if (isFresh(this.#fileOf('watched'))) this.#publish();
  }

  #publish(): void {
    const server: ServerView = {
      pid: process.pid,
      version,
      clients: [...this.#clients].map((client) => client.describe()),
      roots: [...this.engine.roots.roots.values()].map((root) =>
        Object.assign({ path: root.path }, ...[...root.services.values()].map((service) => service.status?.())),
      ),
    };
    const text = JSON.stringify({ format, ...server });
    const file = this.#fileOf(this.#name());
    if (text === this.#published) touch(file, text);
    else replaceFile(file, text);
    this.#published = text;
  }

  #fileOf(name: string): string {
    return path.join(this.engine.stateFolder, folderName, name);
  }
}

/** The servers that run now. They take a second to notice a first call, so keep calling. */
export function watchServers(stateFolder: string): ServersView {
  const folder = ensureStateFolder(stateFolder, folderName);
  const watched = path.join(folder, 'watched');
  if (!isFresh(watched)) remove(watched);
  touch(watched, String(Date.now()));
  const hasHeardAll = Math.abs(Date.now() - Number(textIn(watched))) > 1.5 * limits.presenceMs;
  const servers = namesInFolder(folder).flatMap((name) => {
    const file = path.join(folder, name);
    // A request to stop waits for a server that is busy.
    if (!isFresh(file, limits.confirmationMs)) remove(file);
    if (!name.endsWith('.json') || !isFresh(file)) return [];
    const stored = parseJsonIfValid(textIn(file) ?? '') as (ServerView & { format: number }) | undefined;
    return stored?.format === format ? [stored] : [];
  });
  return { servers: servers.toSorted((a, b) => a.pid - b.pid), hasHeardAll };
}

export function askToStop(stateFolder: string, programId: string): void {
  if (!/^[\da-f]{16}$/.test(programId)) throw invalidRequest('That is not the id of a program. Reload the page.');
  replaceFile(path.join(ensureStateFolder(stateFolder, folderName), `${programId}.stop`), '');
}

/** Either way round, so that setting the clock back keeps nothing alive. */
export function isFresh(file: string, withinMs = limits.absenceMs): boolean {
  return Math.abs(Date.now() - (statOrNone(file)?.mtimeMs ?? 0)) < withinMs;
}

/** Dates a file now. A missing one is made with `text`. */
export function touch(file: string, text: string): void {
  if (exists(file)) setTimes(file, new Date(), new Date());
  else replaceFile(file, text);
}
