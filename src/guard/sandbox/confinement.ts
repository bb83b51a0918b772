import path from 'node:path';
import { toScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { isWithin } from '../../base/paths.ts';
import type { Runtime } from '../../base/runtime.ts';
import { pacer } from '../../base/scheduling.ts';
import { gitDirectoryRule } from '../../policy/compile.ts';
import { atExit, type ProcessCommand, type Started } from '../../system/process.ts';
import { openSandbox } from '../../system/sandbox/open.ts';
import type { NoSandbox, Sandbox } from '../../system/sandbox/sandbox.ts';
import type { Guard } from '../guard.ts';
import { Exposure } from './exposure.ts';
import { withGit, type ShownGit } from './git-mounts.ts';
import { masksOutside, mountsOf, withoutDeniedNames } from './mounts.ts';
import { Surroundings, type Setting } from './surroundings.ts';
import { Survey, type Boundary, type HookTest, type Place } from './survey.ts';
import { Watchdog, type Checkouts, type Duty } from './watchdog.ts';

export interface Confined extends Started {
  /** It grows as entries are set aside. */
  notes: string[];
  /** What the output that has come before the call must be screened for. */
  exposure(): Promise<Exposure>;
}

export interface ConfinedRun extends Pick<Duty, 'isBackground' | 'isOwnChange' | 'hasOthersProgram' | 'stop'> {
  command: ProcessCommand & { cwd: string };
  hooksAround(folders: readonly string[]): Promise<HookTest | undefined>;
  /** The names that are not UTF-8 and that undo would otherwise cover. Such a file is read-only. */
  uncopied: readonly string[];
  checkoutsIn(folders: readonly string[]): Checkouts;
  /** Is told the files and folders that are hidden from the program. */
  gitToShow(hidden: readonly string[]): Promise<ShownGit | undefined>;
}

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
  async start({ command, gitToShow, hooksAround, checkoutsIn, uncopied, ...duty }: ConfinedRun): Promise<Confined> {
    const { guard, runtime, surroundings } = this;
    const first = await this.#look(command.signal);
    const tops = first.boundaries
      .filter(({ path: real, refusal }) => refusal === gitDirectoryRule && guard.policy.rootOf(real))
      .map((each) => path.dirname(each.path));
    const workTrees = [...guard.policy.roots.map((root) => root.path), ...tops];
    const isHook = await hooksAround(workTrees);
    const checkouts = checkoutsIn(workTrees);
    const found = isHook ? await this.#look(command.signal, isHook) : first;
    const boundaries = found.boundaries.filter(
      ({ path: real, bytes, reach }) =>
        guard.policy.rootOf(real) && !(bytes && reach === 'read' && !uncopied.includes(real)),
    );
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
    const isMasked = git && gitDirectories.some((each) => each.path === git.gitDirectory && each.isFolder);
    const all = isMasked ? withGit(git, mounts, boundaries) : undefined;
    const showsGit = git && all;
    // Go would take an empty `.git` for a broken repository, and build nothing.
    const forGo: Record<string, string> = gitDirectories.length > 0 && !showsGit ? { GOFLAGS: '-buildvcs=false' } : {};
    const view = {
      mounts: surroundings.around(all ?? mounts),
      network: guard.policy.has('network'),
    };

    const exposure = new Exposure(
      guard.policy,
      [...command.args, ...Object.values(command.environment), command.input].join('\n'),
    );
    const { privateFolders } = surroundings;
    const survey = this.#survey;
    const watchdog = new Watchdog({
      ...duty,
      ...found,
      guard,
      runtime,
      survey,
      isHook,
      exposure,
      privateFolders,
      checkouts,
    });
    const exposureNow = async (): Promise<Exposure> => {
      await watchdog.catchUp();
      if (showsGit && exposure.cause === undefined && !(await git.isStillClean()))
        watchdog.withhold('the repository has gained something that this client may not read');
      return exposure;
    };
    const checkHooks = async (): Promise<void> => {
      const isUncovered = (real: string): boolean =>
        !isHook?.places?.includes(real) && guard.policy.allows('write', real);
      if ((await hooksAround(workTrees))?.places?.some(isUncovered))
        duty.stop('git has been given hooks or settings in a place where it could write');
    };
    const checking = setInterval(() => void checkHooks().catch(() => {}), limits.pollMs).unref();
    const finish = async (): Promise<void> => {
      clearInterval(checking);
      if (showsGit) watchdog.notes.push(...git.caveats([command.program, ...command.args].join(' ')));
      const steady = pacer();
      for (const waiting of watchdog.finish()) {
        const pause = waiting ?? steady();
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
