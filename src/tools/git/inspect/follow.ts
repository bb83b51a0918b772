import { invalidRequest, notSupported, permissionDenied } from '../../../base/errors.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { plainLog } from '../listings.ts';
import { checkPathspecs, repositoryPath } from '../pathspecs.ts';
import { unquote } from '../quoting.ts';
import { selectionOf, type Tips } from './selection.ts';

const stoppedNote = 'The history stops where the file came from a name that this client may not read.';
const mostStops = 10;
const steersFollowing = '--follow -L -m --find-renames --find-copies --no-renames'.split(' ');

/** How `-L` writes its file: after a range of numbers and `/regex/`es, or after `:function`. */
const fileOfRange = /^(?:\^?:(?:\\.|[^\\:])*|(?:\/(?:\\.|[^\\/])*\/|[^/:])*):(.+)$/s;

/**
 * `log --follow` and `log -L`, which take no exclusions. The commit that leads to an unreadable name ends the walk.
 * Gives nothing for a folder with unreadable files in it.
 */
export async function followHistory(
  context: Context,
  args: readonly string[],
  { revisions, input }: Tips,
  pathspecs: readonly string[],
): Promise<GitOutput | undefined> {
  const { invocation, scope, git, cwd } = context;
  const ranges = invocation.values('-L');
  const files = [
    ...ranges.map((range) => repositoryPath(context, fileOfRange.exec(range)?.[1] ?? '')),
    ...checkPathspecs(context, pathspecs),
  ];
  if (ranges.length > 0 ? pathspecs.length > 0 : files.length !== 1 || pathspecs.length !== 1)
    throw invalidRequest('Give --follow exactly one file, and -L none but its own, as in -L10,20:file.');
  for (const file of files) scope.requireFile(file);

  // A flag that drops commits by their content makes the printed walk go further than the count.
  const isCounted = !invocation.flags.some(({ name }) => /^(-[SG]|--diff-filter|--ignore-.*)$/.test(name));
  // Git tracks a name only through the commits that it diffs, so the listing must select the very same ones.
  const selection = selectionOf(invocation, isCounted, steersFollowing);
  if (invocation.has('-c', '--cc', '-R') || (ranges.length === 0 && invocation.has('--reverse', '--skip')))
    throw notSupported('That flag changes which names git follows, so it is not offered with --follow or -L. Drop it.');
  const format = ranges.length > 0 ? [] : ['--name-status', '-z'];
  const prefixes = ['--src-prefix=a/', '--dst-prefix=b/', '--no-relative'];
  const stops: string[] = [];
  while (stops.length < mostStops) {
    const tail = [...revisions, ...stops, '--', ...pathspecs];
    const listing = ['log', ...selection, ...plainLog, ...prefixes, '--format=%x00%x00%H', ...format, ...tail];
    const commits = (await git.text(listing, { cwd, input })).split(/\0\0(?=[\da-f]{40})/).slice(1);
    const first = commits.find(
      (commit) => !(ranges.length > 0 ? namesInPatch : namesInCommit)(commit).every((name) => scope.admits(name)),
    );
    if (first === undefined) {
      if (stops.length > 0) context.notes.push(stoppedNote);
      return context.print([...args, ...tail], { input });
    }
    const isInside = (name: string): boolean => files[0] === '' || name.startsWith(`${files[0]}/`);
    if (ranges.length === 0 && namesInCommit(first).every(isInside)) return undefined;
    stops.push(`^${/^[\da-f]+/.exec(first)![0]}`);
  }
  throw permissionDenied('This path leads to many that the client may not read. Name one file.');
}

/** Every line of content starts with a sign, so none can pass for these headers. */
function namesInPatch(commit: string): string[] {
  return [...commit.matchAll(/\ndiff --git [^]*?\n--- ([^]*?)\n\+\+\+ ([^]*?)\n@@ /g)]
    .flatMap((match) => match.slice(1))
    .filter((name) => name !== '/dev/null')
    .map((name) => unquote(name).slice(2));
}

function namesInCommit(commit: string): string[] {
  const records = commit.split('\0').slice(1);
  const names: string[] = [];
  for (let status = records.shift(); status; status = records.shift())
    names.push(...records.splice(0, /^\n?[RC]/.test(status) ? 2 : 1));
  return names;
}
