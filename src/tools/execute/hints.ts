import path from 'node:path';
import type { Guard } from '../../guard/guard.ts';
import type { Surroundings } from '../../guard/sandbox/surroundings.ts';
import { describeRefusal } from '../../policy/denial.ts';

const noNetwork =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|network is unreachable|(could not|couldn't|unable to) (resolve|connect)|failed to connect|connection refused|failure (in name resolution|resolving)|name or service not known|nodename nor servname|dial (tcp|udp)|UnknownHostException|fetch failed/i;
const mayNotWrite = /EROFS|EBUSY|read-only file system|resource busy/i;
const mayNotReach =
  /ENOENT|EACCES|EPERM|permission denied|not permitted|no such file|not found|nonexistent|cannot (find|open)|can't (open|cd)|does not exist/i;
const wantsGit =
  /not a git repository|hidden-from-programs|\.git\/\S+.*read-only file system|git.*: read-only file system|VCS status/i;

/** A quoted name, or a word with a dot or a slash in it, or one before a colon. */
const pathLike = /['"‘`]([^'"’`]+)['"’`]|[^\s'"‘’`:,()]*[./][^\s'"‘’`:,()]+|(?<= )[^\s'"‘’`:,()]+(?=: )/g;

export interface Failed {
  guard: Guard;
  surroundings: Surroundings;
  cwd: string;
}

/** What a confined program seems to have lacked, by its own words, and the grant that gives it. It never looks at the disk. */
export function hintsFor(output: string, failed: Failed): string[] {
  const { policy } = failed.guard;
  const lines = [...output.slice(0, 20_000).split('\n'), ...output.slice(20_000).slice(-50_000).split('\n')];
  const hints = new Set<string>();
  for (const line of lines.map((each) => each.slice(0, 1000))) {
    if (noNetwork.test(line) && !policy.has('network')) {
      const grant = policy.parts.fromFile ? '"network" under "allow" in the permissions file' : '--allow network';
      hints.add(`Programs have no network here, and reach only each other. The user can give it with ${grant}.`);
    } else if (/cannot create special file/.test(line)) {
      hints.add('A file that is hidden from programs looks like a device, and cannot be copied. Leave it out.');
    } else if (wantsGit.test(line)) {
      hints.add(
        'A program can never change a git directory, and sees only that of its cwd, in the foreground, if all in it is known to be readable. Use execute_git.',
      );
    } else if (mayNotWrite.test(line) || mayNotReach.test(line)) {
      // A program puts its own path first.
      const words = [...line.replace(/^\S+: (?=.*: )/, ' ').matchAll(pathLike)].map(
        ([whole, quoted]) => quoted ?? whole,
      );
      const hint = words.map((word) => pathHint(word, mayNotWrite.test(line), failed)).findLast(Boolean);
      if (hint) hints.add(hint);
    }
    if (hints.size === 3) break;
  }
  return [...hints];
}

function pathHint(word: string, isWrite: boolean, { guard, surroundings, cwd }: Failed): string | undefined {
  const { policy } = guard;
  const absolute = path.resolve(cwd, word);
  const refusal = policy.refusal(isWrite ? 'write' : 'read', absolute);
  if (isWrite && refusal?.kind === 'ungranted' && policy.mayCreateFolder(absolute))
    return `A program can write in ${word} only if it is there when the run starts, and cannot make or remove it. Make it with a file tool first.`;
  if (!refusal) return undefined;
  if (refusal.kind !== 'outside') {
    // Such a word is more often the name of a program than of a file.
    if (refusal.kind === 'ungranted' && !/[./]/.test(word)) return undefined;
    return `The sandbox kept the program from ${isWrite ? 'changing' : 'reading'} ${word}: ${describeRefusal(refusal, policy)}`;
  }
  const isShown = surroundings.shows(absolute);
  if (isShown && !isWrite) return undefined;
  const [toRead, toWrite] = policy.parts.fromFile
    ? ['"exec_read"', '"roots" and "write"']
    : ['--exec-read DIR', 'one more DIR'];
  return isWrite
    ? `${word} is outside the roots, so programs cannot change it. The user can allow that with ${toWrite}.`
    : `${word} is outside the roots, so programs do not see the machine's own. The user can show it with ${toRead}.`;
}
