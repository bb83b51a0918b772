// The names in a unified diff's headers, which may carry any prefix.
import { unquote } from '../../git/quoting.ts';

export const noFile = '/dev/null';

/** A `---` or `+++` line. `diff -N` dates a missing file to the start of 1970. */
export function sideOf(line: string): { name: string; isEpoch: boolean } {
  const [, name, date = ''] = /^(.*?)(?:(?:\t| +(?=\d{4}-\d\d-\d\d \d\d:))(.*))?$/s.exec(line.slice(4))!;
  return { name: unquote(name!.trim()), isEpoch: Date.parse(date) === 0 };
}

/** The two names of a `diff --git` line. They may hold spaces, and are the same but for their prefixes. */
export function gitNamesOf(line: string): [string, string] | undefined {
  const text = line.slice('diff --git '.length, 2 * 4096);
  const splits = Array.from(text.matchAll(/ /g), ({ index }): [string, string] => [
    unquote(text.slice(0, index)),
    unquote(text.slice(index + 1)),
  ]);
  const bare = (name: string): string => name.slice(name.indexOf('/') + 1);
  return splits.find(([a, b]) => bare(a) === bare(b)) ?? splits.find(([a, b]) => sharedEnd(a, b) !== '');
}

/** The last components that two names share. */
export function sharedEnd(one: string, other: string): string {
  const [a, b] = [one.split('/'), other.split('/')];
  let count = 0;
  while (count < Math.min(a.length, b.length) && a.at(-1 - count) === b.at(-1 - count)) count++;
  return a.slice(a.length - count).join('/');
}

/** What a file may be called, the likeliest first. `isNew`: no file will be there to tell. */
export function namesOf(oldName: string, newName: string, isNew: boolean): string[] {
  const named = [newName, oldName].filter((name) => name !== noFile);
  if ((oldName === noFile || oldName.startsWith('a/')) && (newName === noFile || newName.startsWith('b/')))
    return named.map((name) => name.slice(2));
  const shared = named.length === 2 ? sharedEnd(oldName, newName) : '';
  if (shared === '' || oldName === newName) return [...named, ...named.map((name) => name.replace(/^[ab]\//, ''))];
  return isNew ? [shared] : [newName, shared, oldName];
}
