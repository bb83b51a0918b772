/**
 * Makes one test of many names, joined by slashes, from the sources of regexes for one name. Each source is a run of
 * single characters, with or without `^` and `$`. It takes a fraction of the time of a test for each name.
 */
export function anyNamePasses(sources: Iterable<string>, flags = ''): (names: string) => boolean {
  // Grouped by their first character, so that most places are tried against a few alternatives, and not against all.
  const [starts, dotted, others]: [string[], string[], string[]] = [['(?!)'], ['(?!)'], []];
  for (const source of sources) {
    const closed = source.replace(/(?<!\\)\$$/, '/');
    if (closed.startsWith('^')) starts.push(closed.slice(1));
    else if (closed.startsWith('\\.')) dotted.push(closed.slice(2));
    else others.push(closed);
  }
  const regex = new RegExp([`/(?:${starts.join('|')})`, `\\.(?:${dotted.join('|')})`, ...others].join('|'), flags);
  return (names) => regex.test(`/${names}/`);
}

/** Those of some names, joined by slashes, that such a test passes. Few do, so they are found by halving. */
export function namesPassing(names: string, passesAny: (names: string) => boolean): string[] {
  if (names === '' || !passesAny(names)) return [];
  const after = names.indexOf('/', names.length >>> 1);
  const middle = after === -1 ? names.lastIndexOf('/') : after;
  if (middle === -1) return [names];
  return namesPassing(names.slice(0, middle), passesAny).concat(namesPassing(names.slice(middle + 1), passesAny));
}
