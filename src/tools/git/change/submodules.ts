import path from 'node:path';
import { ConfirmationNeeded, invalidRequest, notSupported, ScopeError } from '../../../base/errors.ts';
import { Git } from '../../../repo/git.ts';
import { repositoryAt, repositoryToBe } from '../../../repo/repository.ts';
import { lstatOrNone } from '../../../system/real-path.ts';
import { closedRemotes } from '../closed-settings.ts';
import { openHarmlessFiles, Replan } from '../content.ts';
import type { Context, GitReply } from '../context.ts';
import { Invocation } from '../invocation.ts';
import { openRepository } from '../open.ts';
import { checkPathspecs, exactly, repositoryPath } from '../pathspecs.ts';
import { fatal, findCommits } from '../revisions.ts';
import { shellWord } from '../trust.ts';
import { indexEntries } from './at-risk.ts';
import { carryOut, changing, planned } from './carry-out.ts';
import { cloneInto, folderFor } from './clone.ts';
import { CommandJudge } from './judge.ts';
import { fetch } from './network.ts';
import type { Changer, Plan } from './plan.ts';
import { pull as pullOwn } from './pull.ts';
import { defaultRemote } from './remotes.ts';
import { switchBranch } from './switching.ts';

interface Submodule {
  name: string;
  path: string;
  commit: string;
  branch?: string;
}

const nothing: GitReply = { stdout: '', stderr: '', code: 0 };

function joined(first: GitReply, second: GitReply): GitReply {
  const [stdout, stderr] = [first.stdout + second.stdout, first.stderr + second.stderr];
  return { ...first, stdout, stderr, code: first.code || second.code };
}

/** Those that `.gitmodules` names and the client may read. */
async function submodulesOf(context: Context): Promise<Submodule[]> {
  const { invocation, git, scope, caller } = context;
  checkPathspecs(context, invocation.allOperands);
  if (!scope.stat('.gitmodules')) return [];
  scope.requireFile('.gitmodules');
  const file = caller.guard.silent.readable(scope.absolute('.gitmodules')).real;
  const records = await git.records(['config', '--null', `--file=${file}`, '--list']);
  const settings = new Map(records.map((record) => record.split('\n') as [string, string]));
  const entries = await indexEntries(context, invocation.allOperands.length > 0 ? invocation.allOperands : [':/']);
  return [...settings].flatMap(([key, folder]) => {
    const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
    const commit = /^160000 (\w+) 0/.exec(entries.find((entry) => entry.path === folder)?.line ?? '')?.[1];
    if (name === undefined || commit === undefined || /(^|[/\\])\.\.([/\\]|$)/.test(name)) return [];
    if (scope.admitsFolder(folder))
      return { name, path: folder, commit, branch: settings.get(`submodule.${name}.branch`) };
    scope.withheld = true;
    return [];
  });
}

function initPlan(submodules: readonly Submodule[]): Plan {
  return { args: ['submodule', 'init', '--', ...submodules.map((each) => exactly(each.path))], movesBranch: true };
}

export async function submoduleInit(context: Context): Promise<GitReply> {
  const submodules = await submodulesOf(context);
  return submodules.length === 0 ? nothing : carryOut(context, initPlan(submodules));
}

/** Runs another command in a repository of its own. */
async function inside(there: Context, invocation: Invocation, changer: Changer): Promise<GitReply> {
  const context = { ...there, invocation, cwd: there.caller.guard.executable(there.scope.top).real };
  try {
    return await changing(context, changer);
  } catch (error) {
    if (error instanceof Replan || (await openHarmlessFiles(context))) return inside(there, invocation, changer);
    throw error;
  }
}

/** Git would clone and check out unjudged, so each submodule goes through scopefs's own clone, fetch and switch. */
export async function submoduleUpdate(context: Context): Promise<GitReply> {
  const { invocation, caller, scope } = context;
  caller.guard.executable(scope.top);
  const submodules = await submodulesOf(context);
  const isNew = ({ name }: Submodule): boolean => context.git.config.get(`submodule.${name}.url`) === undefined;
  const initialises = invocation.has('--init') && submodules.some(isNew);
  let reply = initialises ? await carryOut(context, initPlan(submodules.filter(isNew))) : nothing;
  const { config } = await Git.open(context.git.repository, caller.host);
  for (const submodule of submodules) {
    const url = config.get(`submodule.${submodule.name}.url`);
    if (url === undefined || reply.code !== 0 || config.get(`submodule.${submodule.name}.update`) === 'none') continue;
    reply = joined(reply, await updateOne(context, submodule, url));
  }
  return { ...reply, after: undefined };
}

async function updateOne(context: Context, submodule: Submodule, url: string): Promise<GitReply> {
  const { invocation, caller, scope, notes } = context;
  const folder = scope.absolute(submodule.path);
  if (!scope.isPlainFolder(submodule.path))
    throw invalidRequest(`${scope.show(submodule.path)} lies behind a link. Remove that.`);
  const isThere = repositoryAt(folder) !== undefined;
  let reply = isThere ? nothing : await cloneSubmodule(context, submodule, url, invocation.only('--depth'));
  const repository = repositoryAt(folder);
  if (reply.code !== 0 || !repository) return reply;

  const there: Context = { ...context, ...(await openRepository(caller, repository)), cwd: folder };
  const remote = await defaultRemote({ ...there, before: undefined });
  const wanted = invocation.has('--remote') ? `refs/remotes/${remote}/${submodule.branch ?? 'HEAD'}` : submodule.commit;
  const find = async (name: string): Promise<string | undefined> => (await findCommits(there, [name]))[0];
  // A commit that no branch leads to is asked for by its id.
  for (const operands of [[remote], [remote, submodule.commit]]) {
    if ((await find(wanted)) && !(invocation.has('--remote') && operands.length === 1)) break;
    reply = joined(reply, await inside(there, new Invocation('fetch', [], operands), planned(fetch)));
  }
  const commit = await find(wanted);
  if (commit === undefined) throw fatal(`The remote of ${scope.show(submodule.path)} does not have ${wanted}.`);
  // A clone that lacked the commit has checked nothing out.
  const isEmpty = !isThere && (await there.git.trackedPaths()).length === 0;
  const force = invocation.has('--force') || isEmpty ? [{ name: '--force' }] : [];
  const moves = force.length > 0 || commit !== (await find('HEAD'));
  if (moves) {
    const switching = new Invocation('switch', [{ name: '--detach' }, { name: '--quiet' }, ...force], [commit]);
    const switched = await inside(there, switching, planned(switchBranch)).catch((error: unknown) => {
      if (error instanceof ScopeError)
        error.message = error.message.replace(/^git switch/, () => `The update of ${scope.show(submodule.path)}`);
      throw error;
    });
    if (switched.undoId && isThere) notes.push(`To take back ${scope.show(submodule.path)}, undo ${switched.undoId}.`);
    reply = joined(reply, switched);
  }
  if (reply.code !== 0) return reply;
  if (moves || !isThere)
    reply = joined(reply, { ...nothing, stdout: `Submodule path '${submodule.path}': checked out '${commit}'\n` });
  if (!invocation.has('--recursive')) return reply;
  return joined(reply, await inside(there, new Invocation('submodule update', invocation.flags, []), submoduleUpdate));
}

/** A clone does not read the config of the repository around it. */
async function cloneAt(
  context: Context,
  folder: string,
  url: string,
  flags: string[],
  commit?: string,
): Promise<GitReply> {
  const { caller, scope } = context;
  const git = await Git.open({ ...repositoryToBe(path.join(scope.top, '.git', '.git')), top: scope.top }, caller.host);
  const invocation = new Invocation('clone', [], [url, folder]);
  const { reply } = await cloneInto({ ...context, git, invocation, cwd: scope.top }, { url, folder, flags, commit });
  if (reply.code !== 0) return reply;
  context.steps.push({});
  context.notes.push(`Undo does not remove the clone at ${scope.show(scope.relative(folder))}.`);
  return reply;
}

/** Moves a submodule's git directory into its parent's, where git keeps them. */
function absorb(context: Context, relative: string): Promise<GitReply> {
  return carryOut(context, {
    args: ['submodule', '--quiet', 'absorbgitdirs', '--', exactly(relative)],
    unrecorded: true,
  });
}

async function cloneSubmodule(context: Context, submodule: Submodule, url: string, flags: string[]): Promise<GitReply> {
  const { git, scope } = context;
  if (lstatOrNone(path.join(git.repository.gitDirectory, 'modules', submodule.name)))
    throw notSupported(
      `${scope.show(submodule.path)} was checked out before, and then emptied. Ask the user to run \`git submodule update --init -- ${shellWord(submodule.path)}\` in ${scope.top}. To update the others, name them.`,
    );
  const cloned = await cloneAt(context, scope.absolute(submodule.path), url, flags, submodule.commit);
  return cloned.code === 0 ? { ...cloned, code: (await absorb(context, submodule.path)).code } : cloned;
}

/** Git takes a relative URL from the default remote's, or else from the top folder. */
async function wholeUrl(context: Context, url: string): Promise<string> {
  const [steps] = /^(\.\.?[/\\])*/.exec(url)!;
  if (steps === '') return url;
  const remote = await defaultRemote(context);
  if (closedRemotes(context).includes(remote))
    throw invalidRequest(
      "Git takes a relative URL from the remote's, which this client may not read. Give the whole URL.",
    );
  const base = context.git.config.get(`remote.${remote}.url`) ?? context.scope.top;
  const [, host = '', folder = ''] = /^(\w+:\/\/[^/]*|[^/\\]{2,}:)?(.*)$/s.exec(base)!;
  return host + (host ? path.posix : path).join(folder, url);
}

export async function submoduleAdd(context: Context): Promise<GitReply> {
  const { invocation, scope, caller } = context;
  const [url, typed = folderFor(url!)] = invocation.operands;
  const relative = repositoryPath(context, typed);
  caller.guard.executable(scope.top);
  new CommandJudge(context).requireWritable(['.gitmodules', relative]).settle();
  const isThere = repositoryAt(scope.absolute(relative)) !== undefined;
  const cloned = isThere
    ? nothing
    : await cloneAt(
        context,
        scope.absolute(relative),
        await wholeUrl(context, url!),
        invocation.only('--branch', '--depth'),
      );
  if (cloned.code !== 0) return cloned;
  await context.git.expectSubmodules([relative]);
  const added = await carryOut(context, {
    args: ['submodule', 'add', '--quiet', ...invocation.only('--branch'), '--', url!, relative],
    entries: [relative],
    removes: ['.gitmodules'],
    options: { cwd: scope.top },
  });
  if (added.code === 0 && !isThere) await absorb(context, relative);
  return joined(added, cloned);
}

const everyOne = new Invocation('submodule update', [{ name: '--init' }, { name: '--recursive' }], []);

export async function clone(context: Context): Promise<GitReply> {
  const { invocation } = context;
  const [url, folder] = invocation.operands;
  const flags = invocation.argv('--recurse-submodules', '--shallow-submodules').slice(1);
  const { reply, there } = await cloneInto(context, { url: url!, folder, flags });
  if (!there || reply.code !== 0 || !invocation.has('--recurse-submodules')) return reply;
  context.steps.push({});
  try {
    return joined(reply, await inside(there, everyOne, submoduleUpdate));
  } catch (error) {
    // After an answer the call would start again, and find the folder full.
    if (!(error instanceof ConfirmationNeeded)) throw error;
    const call = { args: everyOne.argv(), cwd: there.scope.show('') };
    context.notes.push(
      `The clone is made, but its submodules need the user's leave. To ask, call execute_git with ${JSON.stringify(call)}`,
    );
    return { ...reply, code: 1 };
  }
}

export async function pull(context: Context): Promise<GitReply> {
  const reply = await pullOwn(context);
  if (reply.code !== 0 || !context.invocation.has('--recurse-submodules')) return reply;
  const invocation = new Invocation('submodule update', [{ name: '--recursive' }], []);
  return joined(reply, await submoduleUpdate({ ...context, invocation }));
}
