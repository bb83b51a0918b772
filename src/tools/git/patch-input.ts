import path from 'node:path';
import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { startsAtHome } from '../../base/paths.ts';
import type { GitOutput } from '../../repo/start-git.ts';
import type { Context } from './context.ts';
import { logChanges } from './listings.ts';
import { covering } from './pathspecs.ts';
import { lookUp } from './revisions.ts';

/** The content of some files, or else `stdin`. Git gets these very bytes, and opens no file that a caller names. */
export function readInput({ caller, cwd, stdin }: Context, files: readonly string[]): Buffer {
  const parts = (files.length > 0 ? files : ['-']).map((typed) => {
    if (typed === '-' && stdin === undefined) throw invalidRequest('Give the text as `stdin`, or name a file.');
    if (typed === '-') return Buffer.from(stdin!);
    const target = caller.guard.readable(startsAtHome(typed) ? typed : path.resolve(cwd, typed));
    return caller.guard.open(target).use((file) => {
      if (file.size <= limits.editedBytes) return file.read();
      throw new ScopeError('limit_exceeded', `${caller.guard.show(target.path)} is too large. Split it.`);
    });
  });
  return Buffer.concat(parts);
}

/** A patch whose last line has no end is corrupt to git, and a model often sends one. */
export function readPatch(context: Context): Buffer {
  const patch = readInput(context, context.invocation.operands);
  return patch.at(-1) === 0x0a ? patch : Buffer.concat([patch, Buffer.from('\n')]);
}

/** Every path that a patch reads or writes, as git itself parses it. Reversed, a rename or a copy gives its source. */
export async function pathsInPatch({ git, invocation }: Context, input: Buffer, cwd: string): Promise<string[]> {
  const args = [
    'apply',
    '--numstat',
    '-z',
    '--whitespace=nowarn',
    ...invocation.only('-p', '--recount', '--unidiff-zero'),
  ];
  const listings = await Promise.all([args, [...args, '--reverse']].map((each) => git.records(each, { cwd, input })));
  return [...new Set(listings.flat().map((record) => record.replace(/^\S+\t\S+\t/, '')))];
}

/** Whether a patch names, as the version that it starts from, a blob that its paths never had. A 3-way merge would show it. */
export async function namesForeignBlob(context: Context, patch: Buffer, paths: readonly string[]): Promise<boolean> {
  const named = Array.from(patch.toString('latin1').matchAll(/^index (\w+)\.\.(\w+)/gm), (match) => match.slice(1));
  return isAnyForeign(context, named.flat(), paths);
}

/** Whether some of these ids name an object that the repository has, though none of these paths ever had it. */
export async function isAnyForeign(
  context: Context,
  ids: readonly string[],
  paths: readonly string[],
): Promise<boolean> {
  const { git, scope } = context;
  const blobs = (await lookUp(context, ids)).flatMap((object) => object?.id ?? []);
  if (blobs.length === 0) return false;
  const history = await logChanges({ git, cwd: scope.top }, ['--all', '--reflog', '--full-history'], covering(paths));
  const own = new Set(history.filter((change) => paths.includes(change.path)).map(({ newId }) => newId));
  const staged = await git.records(['ls-files', '-z', '--stage', '--', ...covering(paths)]);
  for (const entry of staged) if (paths.includes(entry.slice(entry.indexOf('\t') + 1))) own.add(entry.split(' ')[1]!);
  return blobs.some((id) => !own.has(id));
}

/** `apply --check` and its kin. Whether a patch fits tells what a file holds, so each of its paths must be readable. */
export async function inspectPatch(context: Context): Promise<GitOutput> {
  const { invocation, scope, cwd, caller } = context;
  const input = readPatch(context);
  const paths = await pathsInPatch(context, input, cwd);
  for (const each of paths) {
    scope.requireFile(each);
    caller.guard.entry('read', scope.absolute(each));
  }
  const first = invocation.only('--check', '--stat', '--numstat', '--summary');
  const isForeign = invocation.has('--3way') && (await namesForeignBlob(context, input, paths));
  return context.print(
    ['apply', ...first, ...invocation.argv(...first, '--reject', isForeign ? '--3way' : '').slice(1)],
    { input },
  );
}
