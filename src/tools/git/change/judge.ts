import { sha256 } from '../../../base/digest.ts';
import { permissionDenied, type ScopeError } from '../../../base/errors.ts';
import { join, nameOf, parentOf } from '../../../base/relative-paths.ts';
import { looksLikeGitDirectory } from '../../../guard/git-directory.ts';
import { refuseRoot } from '../../../guard/tree-judge.ts';
import { gitDirectoryRule } from '../../../policy/compile.ts';
import { describeRefusal } from '../../../policy/denial.ts';
import { foldForDenial } from '../../../policy/names.ts';
import type { Refusal } from '../../../policy/policy.ts';
import { isMisnamed } from '../../../repo/names.ts';
import { unfinishedOperation } from '../../../repo/state.ts';
import type { Context } from '../context.ts';
import { mostNamed, type Scope } from '../scope.ts';
import { leavesAt, unsavedAmong, type AtRisk } from './at-risk.ts';
import type { Plan, Target } from './plan.ts';
import { ownRefusal, writeRefusal } from './write-refusal.ts';

/** Throws unless the client may do all that a plan says. */
export async function judgePlan(context: Context, plan: Plan, risk: AtRisk): Promise<void> {
  const { scope, git, caller } = context;
  const { entries = [], checkout = [], stored = [], removes = [], carried } = plan;
  const own = (paths: readonly string[]): Target[] =>
    paths.filter((path) => !carried?.has(path)).map((path) => ({ path }));
  const judge = new CommandJudge(context);
  // A new clone has no work to lose.
  const isHarmless = (target: Target): boolean =>
    !context.before && scope.isOnlyMisnamed(target.path) && !ownRefusal(scope, target);
  judge.allowStored([...checkout.filter((target) => !isHarmless(target)), ...stored], { unreadable: true });
  // The checkpoint could not copy these.
  judge.requireWritable(risk.bystanders.filter(isMisnamed));
  const isClosed = (path: string): boolean => writeRefusal(scope, { path }) !== undefined;
  // While a merge or the like is unfinished, what is staged came from its commits.
  const isResuming = async (): Promise<boolean> => (await unfinishedOperation(git)) !== undefined;
  const closedEntries = entries.filter(isClosed);
  if (closedEntries.length > 0) judge.allowStored(own(closedEntries), { unreadable: await isResuming() });

  // A checkout may replace a protected file, but not discard a change of it, nor remove any other closed one in its way.
  const inTheWay: string[] = [];
  for (const place of checkout.length > 0 ? risk.places : [])
    inTheWay.push(...(scope.stat(place)?.isDirectory() ? await leavesAt(context, place) : [place]).filter(isClosed));
  const spared = new Set(
    plan.sparesChanges ? checkout.filter(({ status }) => /[MD]/.test(status ?? '')).map(({ path }) => path) : [],
  );
  const exposed = inTheWay.filter((path) => !spared.has(path));
  if (exposed.length > 0 && context.before)
    judge.allowStored(own(await unsavedAmong(context, exposed, !(await isResuming()))), { unreadable: false });
  for (const path of removes) {
    const all = own([path, ...(await leavesAt(context, path))]);
    judge.requireWritable(all.map((each) => each.path));
  }
  judge.confirmNewGitDirectory(checkout.filter(({ status }) => status !== 'D').map(({ path }) => path)).settle();
  for (const path of removes.filter((each) => scope.stat(each)?.isDirectory())) {
    const folder = caller.guard.probe((guard) => guard.replaceable(scope.absolute(path)));
    if (folder) refuseRoot(caller.guard, folder);
  }
  for (const path of [...(plan.mentions ?? []), ...(carried ?? [])]) scope.admits(path);
}

/** The folders that would become git directories if these files were there. */
function newGitDirectories(scope: Scope, paths: readonly string[]): string[] {
  const parts = new Set<string>();
  for (const path of paths.filter((each) => /(^|\/)(head|commondir|objects|refs)(\/|$)/i.test(each)))
    for (let at = path; at !== ''; at = parentOf(at))
      if (/^(head|commondir|objects|refs)$/i.test(nameOf(at))) parts.add(at);
  const folded = new Set(Array.from(parts, (part) => foldForDenial(part)));
  return [...new Set(Array.from(parts, parentOf))].filter((folder) => {
    const exists = (name: string): boolean => scope.stat(join(folder, name)) !== undefined;
    const willExist = (name: string): boolean => exists(name) || folded.has(foldForDenial(join(folder, name)));
    return looksLikeGitDirectory(willExist) && !looksLikeGitDirectory(exists);
  });
}

/** Gathers what stands in the way of a command, so that one reply can name it all. */
export class CommandJudge {
  readonly #refused = new Map<string, Refusal>();
  readonly #protected = new Set<string>();

  constructor(private readonly context: Pick<Context, 'scope' | 'caller' | 'invocation'>) {}

  /** The client must be able to write these itself. */
  requireWritable(paths: Iterable<string>, newMode?: string): this {
    for (const path of paths) {
      const refusal = writeRefusal(this.context.scope, { path, newMode });
      if (refusal) this.#refused.set(path, refusal);
    }
    return this;
  }

  /** Built-in protection yields to content that the client did not write: `unwritable` after a confirmation. */
  allowStored(targets: Iterable<Target>, { unreadable }: { unreadable: boolean }): this {
    const { scope } = this.context;
    for (const target of targets) {
      const refusal = writeRefusal(scope, target);
      if (!refusal) continue;
      if (refusal.kind === 'unreadable' && unreadable) scope.admits(target.path);
      else if (refusal.kind !== 'unwritable') this.#refused.set(target.path, refusal);
      if (ownRefusal(scope, target)?.kind === 'unwritable') this.#protected.add(target.path);
    }
    return this;
  }

  /** A git directory's config and hooks make git run code, so a client may not put one together. */
  refuseNewGitDirectory(paths: readonly string[]): this {
    for (const folder of newGitDirectories(this.context.scope, paths)) this.#refused.set(folder, gitDirectoryRule);
    return this;
  }

  /** A commit may hold one, as a test's fixture. */
  confirmNewGitDirectory(paths: readonly string[]): this {
    for (const folder of newGitDirectories(this.context.scope, paths)) this.#protected.add(folder);
    return this;
  }

  /** Throws unless the command may go on. */
  settle(): void {
    const { scope, caller, invocation } = this.context;
    if (this.#refused.size > 0) throw this.#denial();
    if (this.#protected.size === 0) return;
    const paths = [...this.#protected].toSorted();
    const rest = paths.length > mostNamed ? ` (list ${sha256(paths.join('\0')).slice(0, 8)})` : '';
    caller.confirm(
      `Let \`${invocation.toString()}\` change ${scope.list(paths)}${rest} in ${scope.top}? Such files can make a host, a shell or git run code.`,
      'The user can run the command themselves, or lift the protection with unprotect.',
    );
  }

  #denial(): ScopeError {
    const { scope, invocation } = this.context;
    const readable = [...this.#refused.keys()].filter((path) => !scope.refusal(path));
    const secrets = [...this.#refused.keys()].filter((path) => scope.isSecret(path));
    const misnamed = [...this.#refused.keys()].filter((path) => scope.isOnlyMisnamed(path));
    const holderOf = (path: string): string => path.replace(/\/\.git(\/.*)?$/s, '');
    const nested = [...this.#refused.keys()].filter(
      (path) =>
        scope.refusal(path) && !scope.isSecret(path) && !misnamed.includes(path) && !scope.refusal(holderOf(path)),
    );
    // The destination of a move is not there yet.
    const holders = scope.list([...new Set(nested.map(holderOf))].filter((path) => scope.stat(path)));
    const reasons = [];
    if (nested.length > 0)
      reasons.push(
        `A nested repository is in the way, and only the user may move or remove one${holders && `: ${holders}`}. Leave it out, or ask the user to run it.${invocation.name === 'rm' ? ' To stop tracking it, use rm --cached.' : ''}`,
      );
    if (readable.length > 0)
      reasons.push(
        `No write access to ${scope.list(readable)}: ${describeRefusal(this.#refused.get(readable[0]!)!, scope.policy)}`,
      );
    if (secrets.length > 0)
      reasons.push(
        `It would stage or discard changes of protected files: ${scope.list(secrets)}. ${scope.howToUnprotect}`,
      );
    if (misnamed.length > 0)
      reasons.push(
        `These are not named in UTF-8, so they can be neither checked nor put back: ${scope.list(misnamed)}. Ask the user to rename them, or to run it.`,
      );
    if (readable.length + secrets.length + nested.length + misnamed.length < this.#refused.size)
      reasons.push(
        'It would change a path that this client may not read. Name only your own paths, or ask the user to run it.',
      );
    return permissionDenied(`git ${invocation.name} changed nothing. ${reasons.join(' ')}`, {
      right: 'write',
      paths: readable.slice(0, mostNamed).map((path) => scope.absolute(path)),
    });
  }
}
