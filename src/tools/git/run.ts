import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { invalidRequest, type ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Listable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { Git } from '../../repo/git.ts';
import { findRepository, repositoryAt, repositoryToBe } from '../../repo/repository.ts';
import { gitEnvironment, GitFailure } from '../../repo/start-git.ts';
import type { Call } from '../tool.ts';
import { changers, type ChangerName } from './change/index.ts';
import { reportState } from './change/report.ts';
import type { Caller, Context, GitReply } from './context.ts';
import { inspectors, type InspectorName } from './inspect/index.ts';
import type { Invocation } from './invocation.ts';
import { parseGitArguments } from './parse.ts';
import { maskCredentials } from './quoting.ts';
import { Scope } from './scope.ts';
import { shellWord } from './trust.ts';

export interface GitRequest {
  args: readonly string[];
  cwd?: string;
  /** Whether it came through `execute_git`. */
  mayChange: boolean;
}

const comparesDisk = /^(status|diff|describe|blame|ls-files)$/;

/** Runs one git command for a client, inside its scope. Git's own refusal is a reply, not a failure. */
export async function runGit(caller: Caller, request: GitRequest): Promise<GitReply & { notes: string[] }> {
  const invocation = parseGitArguments(request.args);
  const { onlyInspects, name } = invocation;
  if (!onlyInspects && !request.mayChange) throw wrongTool(caller, request);
  const context = await openContext(caller, invocation, request.cwd ?? '.');
  const { scope, notes, git } = context;

  let reply: GitReply;
  try {
    reply = await (onlyInspects ? inspectors[name as InspectorName] : changers[name as ChangerName])(context);
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    reply = error.output;
  }
  // The command has run, so a failure to read the state must not pass for its own.
  if (!onlyInspects)
    notes.push(...(await reportState(context, reply).catch(() => ['The state could not be read. Run status.'])));
  const stderr = maskCredentials(scope.scrub(reply.stderr));

  if (scope.withheld) notes.push('Anything that this client may not read is left out.');
  const skipped = git.programs.some(
    ({ purpose }) =>
      (purpose === 'filter' && comparesDisk.test(name)) || (purpose === 'display' && /^(diff|show)$/.test(name)),
  );
  if (skipped)
    notes.push(
      "The repository's own filter and textconv programs were not run, so files that need them may look changed.",
    );
  return { ...reply, stderr, notes };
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

async function openContext(caller: Caller, invocation: Invocation, typed: string): Promise<Context> {
  const { guard, host } = caller;
  const makesRepository = invocation.name === 'init' || invocation.name === 'clone';
  const folder = invocation.onlyInspects || makesRepository ? guard.listable(typed) : guard.executable(typed);
  const stats = folder.stat();
  if (!stats) throw guard.notFound(folder);
  if (!stats.isDirectory())
    throw invalidRequest(`\`cwd\` must be a folder, and ${guard.show(folder.path)} is not. Put files in \`args\`.`);

  const cwd = folder.real;
  // `init` and `clone` do not read the config of a repository that happens to be at cwd.
  const repository = makesRepository ? { ...repositoryToBe(path.join(cwd, '.git')), top: cwd } : findRepository(cwd);
  if (!repository) {
    throw invalidRequest(
      `${folder.path} is not in a git repository. Set \`cwd\` to a folder that is, or make one with execute_git init.${repositoriesNear(guard, folder)}`,
    );
  }
  const git = await Git.open(repository, host);
  const maxBytes = caller.uncut ? undefined : limits.processOutputBytes;
  return {
    caller,
    invocation,
    git,
    scope: new Scope(guard, repository),
    cwd,
    notes: [],
    print: (args, options) => git.run(args, { cwd, maxBytes, timeoutMs: caller.timeoutMs, ...options }),
  };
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
