// Git's files of path patterns, as a program may see them.
import path from 'node:path';
import type { Policy } from '../../policy/policy.ts';
import { lstatOrNone } from '../../system/real-path.ts';

/** Made-up folders at several depths, to tell whether a rule covers a name wherever it is. */
const anywhere = ['', '\uE000', '\uE000/'.repeat(12)];

/**
 * Leaves out the lines about what a hidden folder holds, or about a denied file: git needs no rule for what it cannot
 * see. Nothing if such a line may also match a visible file. `hidden` are the real paths that the program may not read.
 */
export function withoutHiddenPaths(
  rules: Buffer,
  top: string,
  policy: Policy,
  hidden: readonly string[],
): Buffer | undefined {
  const hiddenNonFiles = (name: string): string[] =>
    hidden.filter((real) => path.basename(real) === name && !lstatOrNone(real)?.isFile());
  // In a folder where a program may write, it sees the names of hidden entries.
  const isListed = (real: string): boolean => policy.allows('write', path.join(path.dirname(real), '\uE000'));
  const kindsOf = (name: string): (string | undefined)[] =>
    anywhere.map((folder) => policy.refusal('read', path.join(top, folder, name), 'directory')?.kind);
  const mayBeLifted = policy.parts.denials.match(top).open.some((node) => node.kindsBelow.has('unprotect'));
  const isAlwaysHidden = (name: string): boolean =>
    kindsOf(name).every((kind) => kind === 'deny' || kind === 'closed' || (kind === 'unreadable' && !mayBeLifted));

  const judge = (line: string): 'show' | 'drop' | 'refuse' | 'folder' => {
    const [, marks, pattern] = /^\uFEFF?([#!"\s]*)(.*?)\s*$/s.exec(line)!;
    const parts = pattern!.split('/').filter(Boolean);
    const names = parts.map((part) => (/^([^*?[\\]|\\.)+$/.test(part) ? part.replace(/\\(.)/g, '$1') : undefined));
    const placeOf = (count: number): string | undefined =>
      names.slice(0, count).includes(undefined) ? undefined : path.join(top, ...(names.slice(0, count) as string[]));
    let verdict: 'show' | 'refuse' = 'show';
    for (const [index, name] of names.slice(0, -1).entries()) {
      const place = placeOf(index + 1);
      if (name === undefined) continue;
      if (place ? policy.visibilityOf(place) === 'hidden' : isAlwaysHidden(name)) {
        const isAll = marks === '' && index === names.length - 2 && /\/\*+\r?$/.test(line);
        return isAll && place && hidden.includes(place) && isListed(place) ? 'folder' : 'drop';
      }
      if (!place && hiddenNonFiles(name).length > 0) verdict = 'refuse';
    }
    // Neither a comment nor an exception ignores anything.
    if (verdict === 'refuse') return /[#!]/.test(marks!) ? 'drop' : verdict;
    // Without its line, git would try to clean a hidden entry that it sees.
    const last = names.at(-1);
    if (last === undefined || hidden.some((real) => path.basename(real) === last && isListed(real))) return verdict;
    const place = /\/./.test(pattern!) ? placeOf(names.length) : undefined;
    const kinds = place ? [policy.refusal('read', place, 'directory')?.kind] : kindsOf(last);
    return kinds.every((kind) => kind === 'deny') ? 'drop' : verdict;
  };

  const lines = rules.toString('latin1').split('\n');
  const verdicts = lines.map((line) => judge(Buffer.from(line, 'latin1').toString()));
  if (verdicts.includes('refuse')) return undefined;
  const shown = lines.flatMap((line, index) => {
    // Git spares a folder of ignored files, but this one looks empty. So the folder itself is ignored.
    if (verdicts[index] === 'folder') return line.replace(/^\/?(.*\/)\*+\r?$/s, '/$1');
    return verdicts[index] === 'show' ? line : [];
  });
  return Buffer.from(shown.join('\n'), 'latin1');
}
