import path from 'node:path';
import { invalidRequest, notSupported, permissionDenied } from '../../base/errors.ts';
import { abridge } from '../../base/text.ts';
import type { Git } from '../../repo/git.ts';
import { emptyObject, findObjects, type GitObject } from '../../repo/objects.ts';
import { alternatesOf } from '../../repo/repository.ts';
import { GitFailure } from '../../repo/start-git.ts';
import { holdsForeignObjects } from '../../repo/trust.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import type { Context } from './context.ts';
import type { Invocation } from './invocation.ts';
import { checkPathspecs, literalOf, repositoryPath } from './pathspecs.ts';

/** Stops with a message of the kind that git itself would print. */
export function fatal(message: string): GitFailure {
  return new GitFailure({ stdout: '', stderr: `fatal: ${message}\n`, code: 128 });
}

export function unknownRevision(name: string): GitFailure {
  return fatal(`ambiguous argument '${abridge(name, 200)}': unknown revision or path not in the working tree.`);
}

/** Splits `REV:path` where git does: at the first colon outside braces. `:/text` is a search, not a path. */
export function splitAtPath(name: string): { revision: string; file: string } | undefined {
  const staged = /^(:[0-3](?=:)|(?=:[^/])):(.*)$/s.exec(name);
  if (staged) return { revision: staged[1]!, file: staged[2]! };
  if (name.startsWith(':')) return undefined;
  let depth = 0;
  for (let at = 0; at < name.length; at++) {
    if (name[at] === '{') depth++;
    else if (name[at] === '}' && depth > 0) depth--;
    else if (name[at] === ':' && depth === 0) return { revision: name.slice(0, at), file: name.slice(at + 1) };
  }
  return undefined;
}

export function lookUp({ git }: Pick<Context, 'git'>, names: readonly string[]): Promise<(GitObject | undefined)[]> {
  return findObjects(git, names);
}

/**
 * The commit that each name leads to, or nothing for a name that is unknown. A tree or a blob is refused: it has no
 * path of its own by which it could be judged.
 */
export async function findCommits(context: Context, names: readonly string[]): Promise<(string | undefined)[]> {
  // `REV:path` is never looked up here, since the answer would tell whether the path exists.
  const asked = names.map((name) => (splitAtPath(name) ? '' : name));
  const objects = await lookUp(
    context,
    asked.flatMap((name) => [name, name && `${name}^{}`]),
  );
  const commits = names.map((name, index) => {
    const object = objects[2 * index]?.type === 'tag' ? objects[2 * index + 1] : objects[2 * index];
    if (object?.type === 'commit') context.scope.commits.add(object.id);
    if (!object || object.type === 'commit' || (object.type === 'tree' && object.size === 0)) return object?.id;
    throw permissionDenied(
      `${abridge(name, 200)} is not a commit, so its path cannot be judged. Name a commit, or write REV:path.`,
    );
  });
  await refuseBorrowed(
    context,
    commits.flatMap((id) => id ?? []),
  );
  return commits;
}

export async function requireCommits(context: Context, names: readonly string[]): Promise<string[]> {
  const commits = await findCommits(context, names);
  return commits.map((id, index) => {
    if (id === undefined) throw unknownRevision(names[index]!);
    return id;
  });
}

export function fetchedIds(git: Git): string[] {
  return git.stateFile('FETCH_HEAD')?.match(/^[\da-f]+/gm) ?? [];
}

/** With alternates, an id can name a commit that belongs only to the other repository. */
async function refuseBorrowed({ git }: Context, commits: readonly string[]): Promise<void> {
  if (commits.length === 0 || !holdsForeignObjects(git)) return;
  // What the last fetch brought has been judged, unless it may have come from an alternate.
  const fetched = alternatesOf(git.repository).length > 0 ? [] : fetchedIds(git);
  const foreign = ['rev-list', '--max-count=1', ...commits, '--stdin', '--not', '--all', '--reflog', '--'];
  if ((await git.text(foreign, { input: fetched.map((id) => `^${id}\n`).join('') })) === '') return;
  throw permissionDenied(
    'This repository holds objects of another, and no ref of its own leads to that commit. Name one that does.',
  );
}

/** HEAD's commit, or the empty tree before the first commit. */
export async function headOrEmpty(context: Context): Promise<string> {
  const head = context.before ? (await context.before.refs).headId : (await lookUp(context, ['HEAD']))[0]?.id;
  return head ?? emptyObject(context.git, 'tree');
}

/** The names in a range such as `A..B`, `^A` or `A^!`, and how to write it again with ids. */
export function readRange(typed: string): { names: string[]; write(ids: readonly string[]): string } {
  const dots = typed.startsWith(':') || typed === '..' ? null : /^(.*?)(\.\.\.?)(.*)$/s.exec(typed);
  if (dots) return { names: [dots[1] || 'HEAD', dots[3] || 'HEAD'], write: (ids) => ids.join(dots[2]) };
  const [, not, name, parents = ''] = /^(\^?)(.*?)(\^[@!]|\^-\d*)?$/s.exec(typed)!;
  return { names: [name!], write: ([id]) => not! + id + parents };
}

/** Each range with ids for its names, so that what runs is what was judged even if a ref moves. */
export async function pinRanges(context: Context, typed: readonly string[]): Promise<(string | undefined)[]> {
  const ranges = typed.map(readRange);
  const commits = await findCommits(
    context,
    ranges.flatMap((range) => range.names),
  );
  return ranges.map((range) => {
    const ids = commits.splice(0, range.names.length);
    return ids.includes(undefined) ? undefined : range.write(ids as string[]);
  });
}

export async function requireRanges(context: Context, typed: readonly string[]): Promise<string[]> {
  const ranges = await pinRanges(context, typed);
  if (ranges.includes(undefined)) throw unknownRevision(typed[ranges.indexOf(undefined)]!);
  return ranges as string[];
}

export interface Operands {
  /** As typed, and pinned. */
  typed: string[];
  revisions: string[];
  pathspecs: string[];
}

/** Tells revisions from paths as git does, and checks both. */
export async function splitOperands(context: Context, operands = context.invocation.operands): Promise<Operands> {
  const { paths } = context.invocation;
  const pinned = await pinRanges(context, operands);
  const count = pinned.includes(undefined) ? pinned.indexOf(undefined) : pinned.length;
  const rest = operands.slice(count);
  for (const operand of rest) {
    if (!operand.startsWith(':') && splitAtPath(operand) && !lstatOrNone(path.resolve(context.cwd, operand))) {
      throw notSupported(`git ${context.invocation.name} takes no REV:path. Name commits, then "--" and the paths.`);
    }
    if (paths) throw fatal(`bad revision '${abridge(operand, 200)}'`);
    const literal = literalOf(context, operand);
    if (literal === undefined) continue;
    // An unreadable name gets the same answer whether or not it exists.
    context.scope.requireNamed(literal);
    if (!context.scope.isPlainFolder(path.posix.dirname(literal).replace(/^\.$/, '')) || !context.scope.stat(literal))
      throw unknownRevision(operand);
  }
  const pathspecs = [...rest, ...(paths ?? [])];
  checkPathspecs(context, pathspecs);
  return { typed: operands.slice(0, count), revisions: pinned.slice(0, count) as string[], pathspecs };
}

/** `REV:path` or `:path`, judged by its path. `name` is what to give git. */
export async function resolveAtPath(
  context: Context,
  { revision, file }: { revision: string; file: string },
): Promise<GitObject & { name: string; relative: string }> {
  const relative = repositoryPath(context, file, /^\.\.?(\/|$)/.test(file) ? context.cwd : context.scope.top);
  context.scope.requireNamed(relative);
  const inIndex = revision === '' || revision.startsWith(':');
  const name = `${inIndex ? revision || ':0' : (await requireCommits(context, [revision]))[0]}:${relative}`;
  const [object] = await lookUp(context, [name]);
  if (object?.type !== 'tree') context.scope.requireFile(relative);
  if (!object) throw fatal(`path '${relative}' does not exist in ${inIndex ? 'the index' : `'${revision}'`}`);
  return { ...object, name, relative };
}

/** The stash that a command means. Any merge commit would pass for one with git, so only the list's are taken. */
export function stashName(invocation: Invocation): string {
  const typed = invocation.operands[invocation.name === 'stash branch' ? 1 : 0];
  const number = /^(?:(\d+)|stash@\{(\d+)\}|stash)$/.exec(typed ?? '0');
  if (!number) throw invalidRequest('Name a stash as stash@{N}. `stash list` shows them.');
  return `stash@{${number[1] ?? number[2] ?? 0}}`;
}
