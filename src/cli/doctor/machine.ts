// Each check uses the thing as a call would, and so cannot pass where the call fails.
import { tmpdir } from 'node:os';
import path from 'node:path';
import { randomToken } from '../../base/digest.ts';
import { systemCode, toScopeError, unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { plural } from '../../base/text.ts';
import { askEach } from '../../daemon/ask.ts';
import { locateGit, startGit, type GitEnvironment } from '../../repo/start-git.ts';
import { requireVersion } from '../../repo/version.ts';
import { remove, replaceFile, statOrNone, textIn } from '../../system/files.ts';
import { inotifyQueue } from '../../system/inotify-queue.ts';
import { builtFile, machineName, version } from '../../system/installation.ts';
import { platform } from '../../system/platform.ts';
import { openSandbox } from '../../system/sandbox/open.ts';
import { ensureStateFolder } from '../../system/state-folder.ts';
import { commandText } from '../setup/entry.ts';
import { firstLineOf, ok, problem, warning, type Verdict } from './finding.ts';

type Check = (host: GitEnvironment) => Verdict | Promise<Verdict>;

const reinstall = 'Install scopefs again on this machine, without --omit=optional.';

/** The tools' messages go on to address a model. */
const causeOf = (error: unknown): string => toScopeError(error).message.replace(/ Ask the user.*/s, '');

/** The launcher has refused any Node that is too old. */
const node: Check = () => ok(`${process.versions.node}, at ${process.execPath}`);

const git: Check = async (host) => {
  try {
    await requireVersion(host);
  } catch (error) {
    return problem(
      causeOf(error),
      'Install git 2.34 or later, from https://git-scm.com. The file tools work without it.',
    );
  }
  const program = locateGit(host);
  const found = `${await firstLineOf(program, ['version'], host.environment)}, at ${program}`;
  const options = { cwd: path.parse(program).root, environment: host.environment };
  if ((await startGit(host, ['var', 'GIT_AUTHOR_IDENT'], options)).code === 0) return ok(found);
  return warning(
    `${found}. It does not know who you are, so a commit fails.`,
    'Run git config --global user.name "Your Name", and the same for user.email.',
  );
};

const ripgrep: Check = async ({ environment }) => {
  const library = await import('@vscode/ripgrep').catch(() => undefined);
  if (!library)
    return problem(`The package @vscode/ripgrep-${machineName} is missing, so some searches fail.`, reinstall);
  return firstLineOf(library.rgPath, ['--version'], environment).then(ok, (error: unknown) =>
    problem(`It does not run: ${causeOf(error)}`, reinstall),
  );
};

const packages: Check = async () => {
  const needed = [
    { name: 'rregex', loss: 'an edit by regex fails', load: () => import('rregex') },
    {
      name: '@napi-rs/xattr',
      loss: 'a copied or restored file loses its attributes',
      load: () => import('@napi-rs/xattr'),
    },
  ].slice(0, platform.isWindows ? 1 : 2);
  for (const { name, loss, load } of needed)
    if (!(await load().catch(() => undefined))) return problem(`${name} does not load, so ${loss}.`, reinstall);
  return ok(needed.map(({ name }) => name).join(', '));
};

const sandbox: Check = async ({ environment }) => {
  const opened = await openSandbox(environment.PATH ?? '', false);
  if ('missing' in opened)
    return warning('There is none, so each run of a granted program needs a confirmation.', opened.missing);
  opened.close();
  return ok(`${platform.sandbox} confines granted programs`);
};

const watches: Check = () => {
  const most = Number(textIn('/proc/sys/fs/inotify/max_user_watches'));
  if (!most) return { status: 'skipped', detail: 'this system has no inotify, and each query looks at the disk' };
  const cure = 'sudo sysctl fs.inotify.max_user_watches=524288 fs.inotify.max_user_instances=1024';
  const stop = inotifyQueue().watch(
    tmpdir(),
    () => {},
    () => {},
  );
  stop?.();
  if (!stop) return warning('No watch is left, so each query looks at the disk, which is slower.', cure);
  // scopefs leaves half of them to other programs.
  const folders = plural(Math.min(limits.watches, Math.floor(most / 2)), 'folder');
  return most / 2 < limits.doctorFewWatches
    ? warning(`Only ${folders} can be watched. Queries in the rest are slower.`, cure)
    : ok(`up to ${folders}`);
};

const stateFolder: Check = ({ runtime }) => {
  const folder = runtime.stateFolder;
  const probe = path.join(folder, `${randomToken()}.probe`);
  try {
    ensureStateFolder(folder);
    replaceFile(probe, 'probe');
  } catch (error) {
    const errno = systemCode(error) ?? toScopeError(error).details.errno;
    return problem(
      `${folder} cannot be written (${String(errno)}), so no file can be changed.`,
      errno === 'ENOSPC'
        ? 'Free some space, as with scopefs purge.'
        : 'Make it a folder of yours, or set SCOPEFS_STATE_DIR to one.',
    );
  } finally {
    unlessFailing(() => remove(probe));
  }
  if (platform.isWindows || (statOrNone(folder)!.mode & 0o022) === 0) return ok(folder);
  return problem(
    `Other users can write in ${folder}, and so answer questions as you.`,
    commandText(['chmod', '700', folder]),
  );
};

const daemon: Check = async ({ runtime }) => {
  const running = statOrNone(path.join(runtime.stateFolder, 'daemon')) ? await askEach('report') : [];
  const other = running.find(
    (each) => !each.on_demand && (each.version !== version || each.installation !== builtFile('')),
  );
  if (other) {
    return warning(
      `Pid ${other.pid} runs another copy of scopefs (${other.version})${other.url ? `, at ${other.url}` : ''}.`,
      'If you have upgraded, run scopefs daemon stop, and start it again as before.',
    );
  }
  return running.length > 0
    ? ok(`pid ${running.map(({ pid }) => pid).join(', ')}`)
    : { status: 'skipped', detail: 'none is running' };
};

export const machineChecks: Record<string, Check> = {
  Node: node,
  git,
  ripgrep,
  Packages: packages,
  Sandbox: sandbox,
  Watches: watches,
  'State folder': stateFolder,
  Daemon: daemon,
};
