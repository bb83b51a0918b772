import path from 'node:path';
import { isWithin, withSlashes } from '../../base/paths.ts';
import type { Context } from './context.ts';
import { maskCredentials, unescape } from './quoting.ts';
import type { Scope } from './scope.ts';
import { withoutClosedComplaints } from './system-errors.ts';

/** Git's error output, without the lines that name what the client may not read. */
export async function safeStderr(context: Context, text: string): Promise<string> {
  const { scope } = context;
  if (text === '') return text;
  const judged = withoutClosedPlaces(scope, await withoutClosedComplaints(context, text));
  const rest = withoutClosedGitDirectory(context, judged);
  hideNamedFiles(context, rest);
  return maskCredentials(scope.scrub(rest));
}

/** A linked work tree keeps its git directory in the main one, which `worktree list` may be hiding. */
export function withoutClosedGitDirectory({ git, scope }: Context, text: string): string {
  const { commonDirectory, gitDirectory } = git.repository;
  const main = path.basename(commonDirectory) === '.git' ? path.dirname(commonDirectory) : commonDirectory;
  if (gitDirectory === commonDirectory || isWithin(scope.top, main) || scope.policy.visibilityOf(main) === 'open')
    return text;
  const masked = text.replaceAll(withSlashes(main), '***').replaceAll(main, '***');
  scope.withheld ||= masked !== text;
  return masked;
}

/** Git reads files that no listing has, as when it refreshes the index, and may then complain of any of them. */
function hideNamedFiles({ scope, cwd, invocation }: Context, text: string): void {
  // Whether the caller's own word comes back must not tell whether it names a file.
  const typed = [...invocation.argv(), ...invocation.allOperands].join('\0');
  const words = [/(?=['"]([^'"\n]+)['"])/g, /'(.+)'/g, /([^\s'"():,]+)/g].flatMap((pattern, at) =>
    Array.from(text.matchAll(pattern), ([, word]) => word!).filter((word) => at < 2 || /[./]./.test(word)),
  );
  for (const word of new Set(words)) {
    if (typed.includes(word)) continue;
    for (const absolute of new Set([scope.top, cwd].map((from) => path.resolve(from, unescape(word))))) {
      const relative = isWithin(absolute, scope.top) ? scope.relative(absolute) : '';
      if (/^$|(^|\/)\.git(\/|$)/.test(relative) || !scope.refusal(relative) || scope.isSecret(relative)) continue;
      const stats = scope.stat(relative);
      if (stats?.isDirectory()) scope.admitsFolder(relative);
      else if (stats) scope.admits(relative);
    }
  }
}

/** Git's warnings about what it reads in passing. No listing has the paths, and some quote a line of the file. */
const warnings = [
  /^warning: (?:could not open directory|unable to access) '(.*)': /,
  /(?: attribute name|not allowed): (.*):\d+$/,
  /^warning: ignoring overly large gitattributes (?:file|blob) '(.*)'/,
];

/** Git also names the folder in which a branch is checked out. */
function withoutClosedPlaces(scope: Scope, text: string): string {
  const isClosed = (line: string): boolean =>
    // An old git names the file of such a quoted line only on the next.
    /^\s*\[attr\]/.test(line) ||
    warnings.some((warning) => {
      const named = warning.exec(line.trimEnd())?.[1];
      if (named === undefined || !path.isAbsolute(named)) return named && scope.refusal(named.replace(/\/$/, ''));
      return !scope.policy.allows('read', path.resolve(named));
    });
  return text
    .split(/(?<=\n)/)
    .filter((line) => !isClosed(line))
    .join('')
    .replace(/(?<=failed to read orderfile ').*(?=')/, (file) =>
      scope.policy.allows('read', path.resolve(scope.top, file)) ? file : '***',
    )
    .replace(/((?:checked out|worktree|rebased|bisected) at )'(.*)'/g, (whole, start: string, folder: string) =>
      scope.policy.visibilityOf(path.resolve(folder)) === 'open' ? whole : `${start}a folder out of scope`,
    );
}
