import { homedir } from 'node:os';
import path from 'node:path';
import { sha256 } from '../../base/digest.ts';
import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { below, isWithin } from '../../base/paths.ts';
import { pacer } from '../../base/scheduling.ts';
import type { Access } from '../../policy/launch.ts';
import { direntsAt } from '../../system/descriptor.ts';
import type { Environment } from '../../system/environment.ts';
import { namesInFolder, setTimes, statOrNone } from '../../system/files.ts';
import { removeTree } from '../../system/mutations.ts';
import { existingRealPath, lstatOrNone, realPath } from '../../system/real-path.ts';
import { clearWay } from '../../system/sandbox/entries.ts';
import type { Mount } from '../../system/sandbox/sandbox.ts';
import { managers, systemFolders, toolchainPaths } from '../../system/sandbox/toolchains.ts';
import { ensureStateFolder } from '../../system/state-folder.ts';
import type { Listings } from './listings.ts';
import type { Place } from './survey.ts';

/** What names the user's sockets, or folders that a program does not see. */
const leadsOutside = /^(SSH_|GNUPGHOME|(WAYLAND_)?DISPLAY|XAUTHORITY|DBUS_|XDG_|GIT_CONFIG_|GO(MOD)?CACHE|TE?MP$)/;

export interface Setting {
  access: Access;
  environment: Environment;
  stateFolder: string;
  /** The folders of `PATH` that no client can fill. */
  trustedPath: readonly string[];
  programs: readonly string[];
  canRedirect: boolean;
  listings: Listings;
}

/** What a client's programs see outside the roots. It is worked out before the first of them runs. */
export class Surroundings {
  readonly environment: Environment;
  /** The toolchains and the `--exec-read` folders, whose secrets are looked for before each run. */
  readonly surveyed: Place[] = [];
  readonly #mounts: Mount[];
  readonly #private: Mount[];
  readonly #privateName: string[];

  constructor(private readonly setting: Setting) {
    const { access, environment, canRedirect } = setting;
    const { policy } = access;
    const home = environment.HOME ?? homedir();
    // What programs keep there may be a copy of anything that they could read, so other rights get another folder.
    const reading = [...access.programs.given, ...access.programs.taken].filter(
      (line) => !/^(allow|write|execute) /.test(line),
    );
    this.#privateName = ['programs', sha256(JSON.stringify([access.identity, reading.toSorted()])).slice(0, 16)];
    const own = realPath(this.#privateFolder());
    const isTaken = (folder: string): boolean => folder === '/' || policy.rootOf(realPath(folder)) !== undefined;
    this.#private = [
      ['tmp', '/tmp'],
      ['home', home],
    ].map(([name, usual]): Mount => {
      const source = path.join(own, name!);
      const at = !canRedirect
        ? source
        : isTaken(usual!) || (name === 'home' && usual === '/tmp')
          ? `/run/scopefs/${name}`
          : usual!;
      return { path: at, source, reach: 'write', isFolder: true };
    });
    this.#mounts = this.#shown(home);

    const passed = Object.entries(environment).filter(
      ([name]) => !leadsOutside.test(name) && (policy.has('network') || !/_PROXY$/i.test(name)),
    );
    const [temporary, ownHome] = this.#private.map((each) => each.path);
    const moved = Object.entries(ownHome === home ? {} : managers).map(([name, inHome]) => [
      name,
      path.join(home, inHome),
    ]);
    this.environment = { ...Object.fromEntries([...moved, ...passed]), HOME: ownHome!, TMPDIR: temporary! };
  }

  /** Where its home and temporary folder really are. */
  get privateFolders(): string[] {
    return this.#private.map(({ source }) => source!);
  }

  /** These mounts and those of the roots, with the private folders made ready for them. */
  around(inRoots: readonly Mount[]): Mount[] {
    const now = new Date();
    for (const name of ['tmp', 'home']) this.#privateFolder(name);
    setTimes(this.#privateFolder(), now, now);
    const present = this.#mounts.filter(({ reach, path: at }) => reach !== 'hidden' || lstatOrNone(at));
    const all = [...this.#private, ...present, ...inRoots];
    for (const mount of this.setting.canRedirect ? all : []) {
      const holder = nearestAround(all, mount);
      if (holder && this.#private.includes(holder))
        clearWay(holder.source!, below(mount.path, holder.path).split('/'), mount.isFolder);
    }
    return all;
  }

  /** Whether a path outside the roots is the machine's own, read-only. */
  shows(absolute: string): boolean {
    const holder = nearestAround(this.#mounts, { path: path.join(absolute, 'below') });
    return holder?.reach === 'read';
  }

  /** Removes the private folders that no client has used for long. */
  async prune(): Promise<void> {
    const all = realPath(path.dirname(this.#privateFolder()));
    for (const folder of namesInFolder(all).map((name) => path.join(all, name))) {
      const isStale = Date.now() - (statOrNone(folder)?.mtimeMs ?? Infinity) > limits.privateFolderMs;
      if (isStale && path.basename(folder) !== this.#privateName[1]) await removeTree(folder, pacer());
    }
  }

  #privateFolder(...names: string[]): string {
    return ensureStateFolder(this.setting.stateFolder, ...this.#privateName, ...names);
  }

  #shown(home: string): Mount[] {
    const { access, environment, stateFolder, trustedPath, programs, canRedirect } = this.setting;
    const { policy } = access;
    const personal = [...[home, '/tmp', stateFolder].map(realPath), ...policy.roots.map((root) => root.path)];
    personal.push(...['.local/share', '.config', 'Library'].map((name) => path.join(personal[0]!, name)));
    const isPersonal = (real: string): boolean => personal.some((each) => isWithin(each, real));
    const added = [
      ...toolchainPaths(trustedPath, programs, { ...environment, HOME: home }, isPersonal),
      ...access.programs.readable,
    ];
    const resolver = policy.has('network') ? ['/etc/resolv.conf'] : [];

    const mounts: Mount[] = [];
    const isShown = (at: string): boolean => mounts.some((each) => isWithin(at, each.path)) || !!policy.rootOf(at);
    const show = (spelled: string): void => {
      const real = existingRealPath(spelled);
      if (real === undefined) return;
      if (!isShown(real)) mounts.push({ path: real, reach: 'read', isFolder: statOrNone(real)!.isDirectory() });
      if (!isShown(spelled)) mounts.push({ path: spelled, reach: 'read', isFolder: false, target: real });
    };
    [...systemFolders, ...resolver].forEach(show);
    const systemMounts = mounts.length;
    added.toSorted((a, b) => a.length - b.length).forEach(show);
    const folders = mounts.slice(systemMounts).filter(({ isFolder }) => isFolder);
    for (const { path: real, spelled } of policy.roots)
      if (!isShown(spelled)) mounts.push({ path: spelled, reach: 'read', isFolder: false, target: real });

    const whole = access.programs.readable.map(realPath).filter((real) => !policy.rootOf(real));
    const isInWhole = (real: string): boolean => whole.some((other) => other !== real && isWithin(real, other));
    for (const real of new Set([...folders.map((folder) => folder.path), ...whole])) {
      // Deeper in a toolchain lie the sample keys and settings that it needs.
      if (!isInWhole(real))
        this.surveyed.push({ path: real, reach: 'read', levels: whole.includes(real) ? Infinity : 2 });
    }
    // Root owns /etc/shadow and the host's keys, and needs no capability to read them.
    const isRootsAlone = (real: string): boolean => ((lstatOrNone(real)?.mode ?? 4) & 4) === 0;
    const closed = [
      ...(process.getuid?.() === 0 ? matchesBelow(realPath('/etc'), 4, isRootsAlone) : []),
      ...[stateFolder, access.file ?? stateFolder].map(realPath).filter(() => canRedirect),
    ].filter((real) => isShown(real) && !policy.rootOf(real));
    const outermost = [...new Set(closed)].filter(
      (real) => !closed.some((other) => other !== real && isWithin(real, other)),
    );
    return [
      ...mounts,
      ...outermost.map((real): Mount => ({ path: real, reach: 'hidden', isFolder: !!statOrNone(real)?.isDirectory() })),
    ];
  }
}

function nearestAround(mounts: readonly Mount[], inner: Pick<Mount, 'path'>): Mount | undefined {
  return mounts
    .filter((outer) => outer.path !== inner.path && isWithin(inner.path, outer.path))
    .toSorted((a, b) => a.path.length - b.path.length)
    .at(-1);
}

/** The sockets, and the entries that pass a test, in the first levels of a folder. */
function matchesBelow(folder: string, levels: number, test: (real: string) => boolean): string[] {
  return (unlessFailing(() => direntsAt(folder)) ?? []).flatMap((entry) => {
    const real = path.join(folder, entry.name);
    if (entry.isSymbolicLink()) return [];
    if (entry.isSocket() || test(real)) return [real];
    return entry.isDirectory() && levels > 1 ? matchesBelow(real, levels - 1, test) : [];
  });
}
