import path from 'node:path';
import { coveredBy } from '../change/at-risk.ts';
import type { Context } from '../context.ts';
import { unquote } from '../quoting.ts';

/**
 * The paths in the long or the short format of `git status`. Where a line can be read in two ways, as a name with
 * ` -> ` in it can, both readings are given.
 */
export function namesInStatus(text: string, isShort: boolean): string[] {
  const lines = text.split('\n');
  const fields = isShort
    ? lines.filter((line) => line !== '' && !line.startsWith('## ')).map((line) => line.slice(3))
    : lines.filter((line) => line.startsWith('\t')).flatMap(readingsOfLongLine);
  return fields.flatMap((field) => {
    const parts = field.split(' -> ');
    return parts
      .flatMap((_, at) => [parts.slice(0, at + 1), parts.slice(at)])
      .map((each) => unquote(each.join(' -> ')));
  });
}

/** A tracked path follows a label and its padding, and a submodule has its state after it in brackets. */
function readingsOfLongLine(line: string): string[] {
  const [, label, padding = '', name = ''] = /^\t([a-z ]+:)( +)(.*)$/s.exec(line) ?? [];
  if (label === undefined) return [line.slice(1)];
  // The two sections with labels pad them to 12 and 17 columns; what is left over belongs to the name.
  const padded = [12, 17]
    .filter((width) => width < label.length + padding.length)
    .map((width) => line.slice(1 + width));
  return [line.slice(1), ...[name, ...padded].flatMap((each) => [each, each.replace(/ \([a-z, ]+\)$/, '')])];
}

/** Rewrites the lines of a status that name certain paths. */
function rewriteLines(
  { invocation, scope, cwd }: Context,
  text: string,
  matches: (name: string) => boolean,
  rewrite: (line: string) => string,
): string {
  const isMeant = (line: string): boolean =>
    namesInStatus(line, invocation.has('--short', '--porcelain')).some((name) =>
      matches(path.posix.join(scope.relative(cwd), name).replace(/\/$/, '')),
    );
  return text.replace(/[^\n]+\n/g, (line) => (isMeant(line) ? rewrite(line) : line));
}

/** A status in which these submodules have only untracked files. */
export function withoutModifiedContent(context: Context, text: string, submodules: readonly string[]): string {
  if (submodules.length === 0) return text;
  return rewriteLines(
    context,
    text,
    (name) => submodules.includes(name),
    (line) =>
      line.startsWith('\t')
        ? line.replace(/modified content, (?=untracked content\)\n)/, '')
        : line.replace(/^(.)m/, '$1?'),
  );
}

/** The long format quotes a rebase's `exec` steps, which may name any path, and counts all files of a sparse checkout. */
export async function withoutHiddenDetails({ git, scope }: Context, text: string): Promise<string> {
  const masked = text.replace(/^((?:# )? {3}(?:exec|x) ).*/gm, '$1***');
  const share = /(?<=^(?:# )?You are in a sparse checkout) with \d+% of tracked files present/m;
  const countsHidden = share.test(masked) && (await git.trackedPaths()).some((name) => scope.refusal(name));
  return countsHidden ? masked.replace(share, '') : masked;
}

const heading = 'Untracked files:\n  (use "git add <file>..." to include in what will be committed)\n';
const onlyUntracked = 'nothing added to commit but untracked files present (use "git add" to track)\n';
const noneStaged = 'no changes added to commit (use "git add" and/or "git commit -a")\n';
const allClean = 'nothing to commit, working tree clean\n';
const noneYet = 'nothing to commit (create/copy files and use "git add" to track)\n';

/** Each last line of `status -uno`, and what git prints in its place with and without untracked files (wt-status.c). */
const lastLines = new Map<string, [withSome: string, withNone: string]>([
  ['Untracked files not listed (use -u option to show untracked files)\n', ['', '']],
  ['nothing to commit (use -u to show untracked files)\n', [onlyUntracked, allClean]],
  [noneStaged, [noneStaged, noneStaged]],
  [noneYet, [onlyUntracked, noneYet]],
]);

/** The output of `status -uno` as it would be with these untracked names. Nothing, if this git words it otherwise. */
export function withUntracked(text: string, names: readonly string[], isShort: boolean): string | undefined {
  if (isShort) return text + names.map((name) => `?? ${name}\n`).join('');
  const start = text.lastIndexOf('\n', text.length - 2) + 1;
  const endings = lastLines.get(text.slice(start));
  if (!endings) return undefined;
  const section = `${heading}${names.map((name) => `\t${name}\n`).join('')}\n`;
  return text.slice(0, start) + (names.length > 0 ? section + endings[0] : endings[1]);
}

/** The settings under which `commit --dry-run` prints the formats that are read here. */
export const usualStatus = {
  'column.status': 'never',
  'status.displayCommentPrefix': 'false',
  'status.relativePaths': 'true',
};

/** What `commit --dry-run` would print if the hidden paths were not there. Unlike `status`, it cannot be told to skip them. */
export function withoutHiddenEntries(context: Context, text: string): string {
  const kept = rewriteLines(context, text, coveredBy(context.scope.hidden), () => '');
  if (kept === text) return text;
  context.scope.withheld = true;
  const rest = kept.replace(/^(Changes .*|Unmerged paths|Untracked files):\n( {2}\(.*\n)*\n/gm, '');
  if (/^(Changes not staged for commit|Unmerged paths):$/m.test(rest)) return rest;
  const verdict = /^Untracked files:$/m.test(rest) ? onlyUntracked : allClean;
  return rest.replace(noneStaged, onlyUntracked).replace(onlyUntracked, verdict);
}
