import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { startsAtHome } from '../../base/paths.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Listable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { Git } from '../../repo/git.ts';
import { findRepository, repositoryAt, repositoryToBe } from '../../repo/repository.ts';
import { gitEnvironment, GitFailure } from '../../repo/start-git.ts';
import type { Call } from '../tool.ts';
import { changing } from './change/carry-out.ts';
import { changers, type ChangerName } from './change/index.ts';
import { allowLazyFetch, promisorsOf, withoutClosedRemotes, withoutClosedUrls } from './change/remotes.ts';
import { reportState } from './change/report.ts';
import { withoutClosedRemoteNames } from './closed-settings.ts';
import { openHarmlessFiles, Replan } from './content.ts';
import type { Caller, Context, GitReply } from './context.ts';
import { inspectors, type InspectorName } from './inspect/index.ts';
import { withoutHiddenDetails } from './inspect/status-text.ts';
import type { Invocation } from './invocation.ts';
import { withoutHiddenMailmap } from './mailmap.ts';
import { openRepository, type Opened } from './open.ts';
import { parseGitArguments, takeOptions } from './parse.ts';
import { withGitsPaths } from './printed-paths.ts';
import { Scope } from './scope.ts';
import { safeStderr, withoutClosedGitDirectory } from './stderr.ts';
import { owningUp, resumeSteps } from './steps.ts';
import { shellWord } from './trust.ts';

export interface GitRequest {
  args: readonly string[];
  cwd?: string;
  stdin?: string;
  /** Whether it came through `execute_git`. */
  mayChange: boolean;
}

const readsInput = /^(apply|am|rebase|commit|tag)$/;
const namesRemotes = /^(remote( .*)?|ls-remote|fetch|pull|push|submodule .*)$/;
const printsStatus = /^(status|commit|stash (pop|apply|branch)|cherry-pick|revert|rebase|am)$/;
const comparesDisk = /^(status|diff|describe|blame|ls-files)$/;

/** Runs one git command for a client, inside its scope. Git's own refusal is a reply, not a failure. */
export async function runGit(caller: Caller, request: GitRequest): Promise<GitReply & { notes: string[] }> {
  const invocation = parseGitArguments(request.args);
  const { onlyInspects, name } = invocation;
  if (!onlyInspects && !request.mayChange) throw wrongTool(caller, request);
  if (request.stdin && !readsInput.test(name))
    throw invalidRequest('Only apply, am, rebase -i and the -F of commit and tag read `stdin`. Leave it out.');
  const context = await openContext(caller, invocation, request);
  const { scope, notes, git } = context;

  if (!onlyInspects) resumeSteps(context);
  const openingNotes = notes.length;
  let reply = await attempt(context);
  while (!reply) {
    notes.length = openingNotes;
    reply = await attempt(context);
  }
  if (/^remote( show)?$/.test(name) && invocation.operands.length === 0)
    reply = { ...reply, stdout: withoutClosedRemotes(context, reply.stdout) };
  if (namesRemotes.test(name))
    reply = {
      ...reply,
      stdout: withoutClosedUrls(context, reply.stdout),
      stderr: withoutClosedUrls(context, reply.stderr),
    };
  if (!onlyInspects)
    reply = {
      ...reply,
      stdout: withoutClosedRemoteNames(context, reply.stdout),
      stderr: withoutClosedRemoteNames(context, reply.stderr),
    };
  if (/^(rev-parse|config)$/.test(name)) reply = { ...reply, stdout: withoutClosedGitDirectory(context, reply.stdout) };
  if (printsStatus.test(name)) reply = { ...reply, stdout: await withoutHiddenDetails(context, reply.stdout) };
  const isStarved = promisorsOf(git.config).length > 0 && git.lazyProtocols.length === 0;
  if (isStarved && /promisor|not allowed|does not exist in|unable to read|bad object/.test(reply.stderr))
    notes.push(
      'This partial clone may lack what the command needs. To let git fetch it, the user can allow git-network.',
    );
  // The command has run, so a failure to read the state must not pass for its own.
  if (!onlyInspects)
    notes.push(...(await reportState(context, reply).catch(() => ['The state could not be read. Run status.'])));
  const stderr = await safeStderr(context, reply.stderr);

  const misnamed = [...scope.hidden].filter((each) => scope.isOnlyMisnamed(each));
  if (misnamed.length > 0)
    notes.push(`Left out, as not named in UTF-8: ${scope.list(misnamed)}. The user can rename them.`);
  if (scope.withheld) notes.push('Anything that this client may not read is left out.');
  const skipped = git.programs.some(
    ({ purpose }) =>
      (purpose === 'filter' && comparesDisk.test(name)) || (purpose === 'display' && /^(diff|show)$/.test(name)),
  );
  if (skipped)
    notes.push(
      "The repository's own filter and textconv programs were not run, so files that need them may look changed.",
    );
  await git.expectMore();
  return { ...reply, stderr, notes };
}

/** Gives nothing if the command is to be run again, since a file that was hidden for its name has proved harmless. */
async function attempt(context: Context): Promise<GitReply | undefined> {
  const { name, onlyInspects } = context.invocation;
  try {
    if (!onlyInspects) return await changing(context, changers[name as ChangerName]);
    const reply = await inspectors[name as InspectorName](context);
    return (await openHarmlessFiles(context)) ? undefined : reply;
  } catch (error) {
    if (error instanceof GitFailure) return error.output;
    const isDenial = error instanceof ScopeError && error.code === 'permission_denied';
    if (error instanceof Replan || (isDenial && (await openHarmlessFiles(context)))) return undefined;
    if (!(error instanceof ScopeError)) throw error;
    if (namesRemotes.test(name)) error.message = withoutClosedUrls(context, error.message);
    throw owningUp(error, context);
  }
}

function wrongTool({ guard }: Caller, { args, cwd }: GitRequest): ScopeError {
  // The denial says more than the name of a tool that the client is not offered.
  guard.executable(cwd ?? '.');
  return invalidRequest(`This command changes the repository. Call execute_git with ${JSON.stringify({ args, cwd })}`);
}

const repositoriesNamed = 10;

/** Names the readable repositories just below a folder, and the roots that are one. */
function repositoriesNear(guard: Guard, near: Listable): string {
  const { policy } = guard;
  const inside = guard
    .filter(near)
    .children()
    .filter(({ type }) => type === 'directory');
  const folders = new Set([
    ...inside.map(({ name }) => path.join(near.real, name)),
    ...policy.roots.map((root) => root.path),
  ]);
  const found = [...folders].filter((folder) => policy.visibilityOf(folder) === 'open' && repositoryAt(folder));
  const shown = found.slice(0, repositoriesNamed).map((folder) => guard.show(folder));
  return found.length > 0 ? ` Repositories here include: ${shown.join(', ')}` : '';
}

async function openContext(caller: Caller, invocation: Invocation, request: GitRequest): Promise<Context> {
  const { guard } = caller;
  const { folders, settings } = takeOptions(request.args);
  const typed = folders.reduce(
    (from, next) => (startsAtHome(next) ? next : path.resolve(guard.absolute(from), next)),
    request.cwd ?? '.',
  );
  const makesRepository = invocation.name === 'init' || invocation.name === 'clone';
  const folder = invocation.onlyInspects || makesRepository ? guard.listable(typed) : guard.executable(typed);
  const stats = folder.stat();
  if (!stats) throw guard.notFound(folder);
  if (!stats.isDirectory())
    throw invalidRequest(`\`cwd\` must be a folder, and ${guard.show(folder.path)} is not. Put files in \`args\`.`);

  const cwd = folder.real;
  // `init` and `clone` do not read the config of a repository that happens to be at cwd.
  const found = makesRepository ? undefined : findRepository(cwd);
  const needsNone =
    /^(version|ls-remote)$/.test(invocation.name) || invocation.has('--no-index', '--global', '--system');
  if (!found && !makesRepository && !needsNone) {
    throw invalidRequest(
      `${folder.path} is not in a git repository. Set \`cwd\` to a folder that is, or make one with execute_git init.${repositoriesNear(guard, folder)}`,
    );
  }
  const { git, scope } = found
    ? await openRepository(caller, found, settings)
    : await openNothing(caller, cwd, settings);
  await allowLazyFetch({ caller, git, scope });
  const maxBytes = caller.uncut ? undefined : limits.processOutputBytes;
  const notes: string[] = [];
  return {
    caller,
    invocation: found ? await withGitsPaths({ caller, invocation, git, scope, cwd, notes }) : invocation,
    git,
    scope,
    cwd,
    stdin: request.stdin || undefined,
    notes,
    steps: [],
    print: (args, options) =>
      withoutHiddenMailmap({ caller, git, scope, cwd }, args[0]!, (more) =>
        git.run(args, { cwd, maxBytes, timeoutMs: caller.timeoutMs, ...options, ...more }),
      ),
  };
}

/** Git with the user's own config alone. */
async function openNothing(caller: Caller, cwd: string, settings: Record<string, string>): Promise<Opened> {
  const repository = { ...repositoryToBe(path.join(cwd, '.git')), top: cwd };
  return { git: await Git.open(repository, caller.host, settings), scope: new Scope(caller.guard, repository) };
}

/** A catalog that takes longer is still being built. It goes on, for the next call. */
const catalogWaitMs = 30;

/** What a git command needs of a client, from what one call has. */
export function gitCaller(call: Call<unknown>, options: Pick<Caller, 'onOutput' | 'timeoutMs'>): Caller {
  const { access, launch } = call.client;
  const { policy } = call.guard;
  const flags = access.file
    ? ['--permissions', access.file, '--client', access.clientName]
    : policy.roots.flatMap((root) => ['--root', root.path]);
  return {
    ...call,
    ...options,
    host: { ...gitEnvironment(call.runtime, launch, policy), signal: call.signal },
    uncut: call.budget === Infinity,
    launchFlags: flags.map(shellWord).join(' '),
    async catalogAt(folder) {
      const root = policy.rootOf(folder);
      // A single call would build the catalog only to drop it, and one that polls walks the tree as git would.
      if (!root || call.runtime.hints.isShortLived || launch.poll) return undefined;
      const fresh = catalogOf(call.rootOf(folder))
        .freshNames(call.signal)
        .catch(() => undefined);
      const snapshot = await Promise.race([fresh, setTimeout(catalogWaitMs, undefined, { ref: false })]);
      return snapshot && { root: root.path, snapshot };
    },
  };
}
