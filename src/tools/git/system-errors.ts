// What the system keeps git from looking at is in none of its listings, and cannot be looked up on the disk either.
// So the path in such a complaint is judged by its name alone.
import path from 'node:path';
import { isWithin } from '../../base/paths.ts';
import { Git } from '../../repo/git.ts';
import { repositoryAt } from '../../repo/repository.ts';
import { realPath } from '../../system/real-path.ts';
import type { Context } from './context.ts';
import { unescape } from './quoting.ts';

const reasons = `Permission denied|Operation not permitted|Input/output error|Read-only file system|Stale (?:NFS )?file handle
  Too many levels of symbolic links|File ?name too long|Transport endpoint is not connected|Invalid argument`;

/** A quoted name may hold line breaks. */
const complaint = new RegExp(
  String.raw`^(\w+: [^'"\n]*['"][^'"]*['"]\)?|[^\n]*): (?:${reasons.replace(/\n\s*/, '|')})\r?$\n?`,
  'gm',
);

/** The words before a path that git does not quote. */
const lead = /^(?:warning|error|fatal): (?:unable to|failed to|could not) (?:create (?:file|symlink)|remove|lstat) /;

/** Every part of a complaint that may be a path. */
function namesIn(text: string): string[] {
  const quoted = [/'(.*)'/gs, /'([^']*)'/g, /"(.*)"/gs].flatMap((pattern) =>
    Array.from(text.matchAll(pattern), ([, name]) => name!),
  );
  if (!/^(warning|error|fatal): /.test(text)) return [text];
  if (lead.test(text)) return [text.replace(lead, ''), ...quoted];
  if (/['"]\)?( failed)?$/.test(text)) return quoted;
  return [...quoted, ...Array.from(text.matchAll(/ /g), ({ index }) => text.slice(index + 1))];
}

/** A repository and its submodules at any depth. Git names a path from the top of the one that it is in. */
async function withSubmodules(git: Git): Promise<Git[]> {
  const all = [git];
  for (const relative of await git.submodulePaths()) {
    const folder = path.join(git.repository.top, relative);
    const repository = realPath(folder) === folder ? repositoryAt(folder) : undefined;
    if (repository) all.push(...(await withSubmodules(await Git.open(repository, git.host))));
  }
  return all;
}

function isClosed({ scope, git }: Context, from: string, name: string): boolean {
  const absolute = path.resolve(from, name);
  if (absolute === scope.top || isWithin(absolute, git.repository.commonDirectory)) return false;
  if (!isWithin(absolute, scope.top)) return scope.policy.refusal('read', absolute)?.kind === 'deny';
  const relative = scope.relative(absolute);
  if (scope.isSecret(relative) || /^\.git(\/|$)/.test(name)) return false;
  return !!scope.refusal(relative) || scope.policy.refusal('read', absolute, 'directory')?.kind === 'deny';
}

/** Git's error output, without what the system has refused it at paths that the client may not read. */
export async function withoutClosedComplaints(context: Context, text: string): Promise<string> {
  if (text.search(complaint) === -1) return text;
  const { git, scope, cwd } = context;
  let rest = text;
  try {
    const repositories = await withSubmodules(git);
    for (const each of repositories) {
      // Git prints a tracked name bare, so nothing shows where one with a line break begins.
      for (const name of await each.trackedPaths())
        if (name.includes('\n') && isClosed(context, each.repository.top, name)) rest = rest.replaceAll(name, '\0');
    }
    const starts = [cwd, ...repositories.map(({ repository }) => repository.top)];
    const isHidden = (name: string): boolean =>
      starts.some((from) => isClosed(context, from, name) || isClosed(context, from, unescape(name)));
    rest = rest
      .replace(/^[^\n]*\0[^\n]*\n?/gm, '')
      .replace(complaint, (whole, subject: string) => (namesIn(subject).some(isHidden) ? '' : whole));
  } catch {
    // Where the names start is not known, so none can be judged.
    rest = text.replace(complaint, '');
  }
  scope.withheld ||= rest !== text;
  return rest;
}
