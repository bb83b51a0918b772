import ignore, { type Ignore } from 'ignore';

/** One line of an ignore file. */
export class IgnorePattern {
  readonly isNegated: boolean;
  /** The source of a regex that passes every name that the pattern could match, and few others. */
  readonly nameFilter: string;
  readonly #foldersOnly: boolean;
  /** Without its `!` and its closing slash. */
  readonly #body: string;
  #couldMatch: RegExp | undefined;
  #rules: Ignore | undefined;

  constructor(
    line: string,
    private readonly ignoreCase: boolean,
  ) {
    const trimmed = line.replace(/^!/, '').replace(/(?<!\\) +$/, '');
    this.isNegated = line.startsWith('!');
    this.#foldersOnly = trimmed.endsWith('/');
    this.#body = trimmed.replace(/\/$/, '');
    this.nameFilter = nameFilterOf(this.#body);
  }

  /** Whether it matches a path itself, whatever it says of the folders above. */
  matches(folder: string, name: string, isFolder: boolean): boolean {
    if (this.#foldersOnly && !isFolder) return false;
    if (!(this.#couldMatch ??= new RegExp(this.nameFilter, this.ignoreCase ? 'is' : 's')).test(name)) return false;
    const options = { ignoreCase: this.ignoreCase, allowRelativePaths: true };
    // The library also judges each folder above a path. `!*/` brings them all back, and the path goes in as a file.
    this.#rules ??= ignore(options).add([this.#body.replace(/^[#!]|(?<!\\) $/g, '\\$&'), '!*/']);
    // A new instance shares the compiled rules, and takes the library's cache of paths with it when it goes.
    return ignore(options)
      .add(this.#rules)
      .ignores(this.#body.includes('/') ? folder + name : name);
  }
}

/** Asks for the longest part without a `*` of the pattern's last name. */
function nameFilterOf(body: string): string {
  if (/[[\\]/.test(body.replace(/\[(0-9|a-z|A-Z|\w)+\]|\\[#!]/g, ''))) return '^';
  const parts = body
    .slice(body.lastIndexOf('/') + 1)
    .replace(/\\/g, '')
    .split('*');
  const longest = parts.reduce((best, part, index) => (part.length > parts[best]!.length ? index : best), 0);
  const source = parts[longest]!.replace(/[$()+.^{|}]/g, '\\$&').replaceAll('?', '.');
  return `${longest === 0 ? '^' : ''}${source}${longest === parts.length - 1 ? '$' : ''}`;
}
