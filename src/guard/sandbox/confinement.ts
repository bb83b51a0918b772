import path from 'node:path';
import { toScopeError } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import type { Runtime } from '../../base/runtime.ts';
import { pacer } from '../../base/scheduling.ts';
import { gitDirectoryRule } from '../../policy/compile.ts';
import { atExit, type ProcessCommand, type Started } from '../../system/process.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { openSandbox } from '../../system/sandbox/open.ts';
import type { Mount, NoSandbox, Sandbox } from '../../system/sandbox/sandbox.ts';
import type { Guard } from '../guard.ts';
import { Exposure } from './exposure.ts';
import { masksOutside, mountsOf, withoutDeniedNames } from './mounts.ts';
import { Surroundings, type Setting } from './surroundings.ts';
import { Survey, type Boundary, type HookTest, type Place } from './survey.ts';
import { Watchdog, type Duty } from './watchdog.ts';

/** A git directory that uncovers nothing, and the config to show in place of its own. */
export interface ShownGit {
  gitDirectory: string;
  config: string;
  /** The files of objects that are hidden all the same. */
  masked: readonly string[];
  /** Whether it uncovers nothing even with the objects that have entered it since. */
  isStillClean(): Promise<boolean>;
}

export interface Confined extends Started {
  /** It grows as entries are set aside. */
  notes: string[];
  /** What the output that has come before the call must be screened for. */
  exposure(): Promise<Exposure>;
}

export interface ConfinedRun extends Pick<Duty, 'isBackground' | 'isOwnChange' | 'stop'> {
  command: ProcessCommand & { cwd: string };
  hooksAround(folders: readonly string[]): Promise<HookTest | undefined>;
  /** Is told the files and folders that are hidden from the program. */
  gitToShow(hidden: readonly string[]): Promise<ShownGit | undefined>;
}

/** Not hooks, logs, or the directories of submodules and other work trees. */
const shownOfGit = ['HEAD', 'index', 'packed-refs', 'shallow', 'objects', 'refs', 'reftable', 'info'];

/** Runs programs within one client's rights, as they were when it was opened. */
export class Confinement {
  readonly #survey: Survey;

  private constructor(
    private readonly sandbox: Sandbox,
    readonly surroundings: Surroundings,
    readonly guard: Guard,
    private readonly runtime: Runtime,
    listings: Setting['listings'],
  ) {
    this.#survey = new Survey(guard.policy, listings, surroundings.surveyed);
  }

  /** It takes over the sandbox of an `earlier` one, so that the client's programs still share their loopback. */
  static async open(
    guard: Guard,
    runtime: Runtime,
    setting: Omit<Setting, 'canRedirect' | 'stateFolder'>,
    earlier?: Confinement,
  ): Promise<Confinement | NoSandbox> {
    const network = guard.policy.has('network');
    const kept = earlier?.guard.policy.has('network') === network ? earlier.sandbox : undefined;
    const sandbox = kept ?? (await openSandbox(setting.trustedPath.join(path.delimiter), network));
    if ('missing' in sandbox) return sandbox;
    try {
      const { stateFolder } = runtime;
      const surroundings = new Surroundings({ ...setting, stateFolder, canRedirect: sandbox.canRedirect });
      surroundings.prune().catch((error: unknown) => runtime.warn(toScopeError(error, 'A private folder').message));
      if (!kept) earlier?.close();
      return new Confinement(sandbox, surroundings, guard.silent, runtime, setting.listings);
    } catch (error) {
      if (!kept) sandbox.close();
      throw error;
    }
  }

  /** It has exited once all that the program may not leave behind has been set aside. */
  async start({ command, gitToShow, hooksAround, ...duty }: ConfinedRun): Promise<Confined> {
    const { guard, runtime, surroundings } = this;
    const first = await this.#look(command.signal);
    const tops = first.boundaries
      .filter(({ path: real, refusal }) => refusal === gitDirectoryRule && guard.policy.rootOf(real))
      .map((each) => path.dirname(each.path));
    const isHook = await hooksAround([...guard.policy.roots.map((root) => root.path), ...tops]);
    const found = isHook ? await this.#look(command.signal, isHook) : first;
    const boundaries = found.boundaries.filter((each) => guard.policy.rootOf(each.path));
    const masked = mountsOf(boundaries, guard.policy);
    // A folder that is made again does not follow later saves, which a background program would need.
    const canOmit = this.sandbox.canRedirect && !duty.isBackground;
    const mounts = [
      ...(canOmit ? withoutDeniedNames(masked, boundaries, guard.policy) : masked),
      ...masksOutside(
        found.boundaries.filter((each) => !guard.policy.rootOf(each.path)),
        surroundings.surveyed.map((each) => each.path),
      ),
    ];
    // A program that `execute` names runs, even where no read grant covers it.
    if (guard.policy.refusal('read', command.program)?.kind === 'ungranted')
      mounts.push({ path: command.program, reach: 'read', isFolder: false, isExposed: true });
    const gitDirectories = boundaries.filter(
      ({ path: real, refusal }) => refusal === gitDirectoryRule && isWithin(command.cwd, path.dirname(real)),
    );
    const hidden = boundaries.filter(
      ({ reach, type, bytes }) => reach === 'hidden' && (type === 'file' || type === 'directory') && !bytes,
    );
    const paths = hidden.filter(({ refusal }) => refusal !== gitDirectoryRule).map((each) => each.path);
    const git = gitDirectories.length > 0 && this.sandbox.canRedirect ? await gitToShow(paths) : undefined;
    const showsGit = git && gitDirectories.some((each) => each.path === git.gitDirectory && each.isFolder);
    // Go would take an empty `.git` for a broken repository, and build nothing.
    const forGo: Record<string, string> = gitDirectories.length > 0 && !showsGit ? { GOFLAGS: '-buildvcs=false' } : {};
    const view = {
      mounts: surroundings.around([...mounts, ...(showsGit ? gitMounts(git) : [])]),
      network: guard.policy.has('network'),
    };

    const exposure = new Exposure(
      guard.policy,
      [...command.args, ...Object.values(command.environment), command.input].join('\n'),
    );
    const { privateFolders } = surroundings;
    const survey = this.#survey;
    const watchdog = new Watchdog({ ...duty, ...found, guard, runtime, survey, isHook, exposure, privateFolders });
    const exposureNow = async (): Promise<Exposure> => {
      await watchdog.catchUp();
      if (showsGit && exposure.cause === undefined && !(await git.isStillClean()))
        watchdog.withhold('the repository has gained something that this client may not read');
      return exposure;
    };
    const finish = async (): Promise<void> => {
      const steady = pacer();
      for (const _ of watchdog.finish()) {
        const pause = steady();
        if (pause) await pause;
      }
    };
    try {
      const environment = { ...surroundings.environment, ...forGo, ...command.environment };
      const { child, exited, holdsMovedEntry } = this.sandbox.start(view, { ...command, environment });
      watchdog.holdsMovedEntry = holdsMovedEntry;
      // After the hook that ends the program.
      const release = atExit(() => Array.from(watchdog.finish()));
      const ended = exited.finally(() => finish().finally(release));
      ended.catch(() => {});
      return { child, exited: ended, notes: watchdog.notes, exposure: exposureNow };
    } catch (error) {
      await finish();
      throw toScopeError(error, 'A part of the scope');
    }
  }

  close(): void {
    this.sandbox.close();
  }

  async #look(signal?: AbortSignal, isHook?: HookTest): Promise<{ boundaries: Boundary[]; folders: Place[] }> {
    const [boundaries, folders]: [Boundary[], Place[]] = [[], []];
    const pace = pacer(signal);
    for (const folder of this.#survey.all(boundaries, isHook)) {
      folders.push(folder);
      const pause = pace();
      if (pause) await pause;
    }
    return { boundaries, folders };
  }
}

/** They lie in the empty folder that hides the git directory, so no save by git can detach one. */
function gitMounts({ gitDirectory, config, masked }: ShownGit): Mount[] {
  const parts = shownOfGit.flatMap((name): Mount[] => {
    const real = path.join(gitDirectory, name);
    const stats = lstatOrNone(real);
    if (!stats || stats.isSymbolicLink()) return [];
    return [{ path: real, reach: 'read', isFolder: stats.isDirectory(), isExposed: true }];
  });
  const masks = masked.map((real): Mount => ({ path: real, reach: 'hidden', isFolder: false }));
  return [
    ...parts,
    ...masks,
    { path: path.join(gitDirectory, 'config'), reach: 'read', isFolder: false, text: config },
  ];
}
