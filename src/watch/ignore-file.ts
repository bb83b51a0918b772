import ignore, { type Ignore } from 'ignore';

/** By depth: rules that bring back every folder above a path of that depth, and cannot match the path itself. */
const foldersAbove: Ignore[] = [];

/** One file of ignore patterns. */
export class IgnoreFile {
  readonly #couldMatch: RegExp;
  #rules: Ignore | undefined;

  constructor(
    readonly text: string,
    private readonly ignoreCase: boolean,
  ) {
    this.#couldMatch = nameFilter(text, ignoreCase);
  }

  /**
   * What the last matching pattern says of a path itself, if one matches. The folders above it are the caller's to
   * judge, since a deeper file may have brought back one that this file excludes.
   */
  verdict(folder: string, name: string, isFolder: boolean): boolean | undefined {
    if (!this.#couldMatch.test(name)) return undefined;
    const options = { ignoreCase: this.ignoreCase, allowRelativePaths: true };
    const depth = folder.split('/').length - 1;
    this.#rules ??= ignore(options).add(this.text);
    foldersAbove[depth] ??= ignore().add(Array.from({ length: depth }, (_, level) => `!/${'*/'.repeat(level + 1)}`));
    // A new instance shares the compiled rules, and takes the library's cache of paths with it when it goes.
    const judge = ignore(options).add(this.#rules).add(foldersAbove[depth]);
    const { ignored, unignored } = judge.test(folder + name + (isFolder ? '/' : ''));
    return ignored || unignored ? ignored : undefined;
  }
}

/**
 * Passes every name that some pattern could match, and few others: it asks for the longest part without a `*` of each
 * pattern's last name. One such test costs a hundredth of trying each pattern, and most names stop here.
 */
function nameFilter(text: string, ignoreCase: boolean): RegExp {
  const [starts, others]: [string[], string[]] = [[], []];
  for (const line of text.replace(/^\uFEFF/, '').split(/\r?\n|\r$/)) {
    const pattern = line
      .replace(/^!/, '')
      .replace(/(?<!\\) +$/, '')
      .replace(/\/$/, '');
    if (pattern === '' || line.startsWith('#')) continue;
    if (/[[\\]/.test(pattern.replace(/\[(0-9|a-z|A-Z|\w)+\]|\\[#!]/g, ''))) return /^/;
    const name = pattern.slice(pattern.lastIndexOf('/') + 1).replace(/\\/g, '');
    const parts = name.split('*');
    const longest = parts.reduce((best, part, index) => (part.length > parts[best]!.length ? index : best), 0);
    const source = parts[longest]!.replace(/[$()+.^{|}]/g, '\\$&').replaceAll('?', '.');
    (longest === 0 ? starts : others).push(longest === parts.length - 1 ? `${source}$` : source);
  }
  return new RegExp([`^(?:${['(?!)', ...starts].join('|')})`, ...others].join('|'), ignoreCase ? 'is' : 's');
}
