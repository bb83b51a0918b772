import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { abridge, didYouMean } from '../../base/text.ts';
import { isQualifiedBy, partsOf, type Definition } from '../../content/outline/definition.ts';
import type { Guard } from '../../guard/guard.ts';
import { outlineOf } from './outlined.ts';
import type { Options, Wanted } from './read-files.ts';

/** The lines of each definition of a symbol in some files, with the comments above it. */
export async function findSymbol(
  guard: Guard,
  files: readonly Wanted[],
  symbol: string,
  options: Options,
): Promise<Wanted[]> {
  const ranges: Wanted[] = [];
  const known = new Set<string>();
  for (const { typed, from, rangeLeft } of files) {
    if (from !== 1 || rangeLeft)
      throw invalidRequest('`symbol` picks the lines. Drop `offset`, or the range in the path.');
    if (guard.probe((silent) => silent.listable(typed).stat())?.isDirectory())
      throw invalidRequest('`symbol` needs a file. To find it, search for the symbol with mode ranked.');
    const { file, outline } = await outlineOf(guard, typed, options);
    const all = withFullNames(outline.definitions);
    for (const { parts } of all) known.add(parts.slice(-partsOf(symbol).length).join('.'));
    let previous: Wanted | undefined;
    for (const { lead, last } of matching(all, symbol, file.path)) {
      // Overloads follow one another, and a constructor lies in its class.
      const end = previous ? Number(previous.from) + previous.rangeLeft! : -Infinity;
      if (lead <= end + 1) previous!.rangeLeft! += Math.max(0, last + 1 - end);
      else ranges.push((previous = { typed, from: lead, rangeLeft: last - lead + 1, version: file.metadata!.version }));
    }
  }
  if (ranges.length > 0) return ranges;
  throw new ScopeError(
    'invalid_request',
    `"${abridge(symbol, 80)}" is not defined there.${didYouMean(symbol, known)} \`outline\` lists what is, and a search with mode ranked finds a definition in any file.`,
  );
}

interface Named extends Definition {
  /** The names of all that it lies in, and its own. */
  parts: string[];
}

function withFullNames(definitions: readonly Definition[]): Named[] {
  const around: string[][] = [];
  return definitions.map((each) => {
    const parts = (around[each.depth] = [...(around[each.depth - 1] ?? []), ...partsOf(each.name)]);
    return { ...each, parts };
  });
}

/** By the strictest test that any passes. A file's or folder's name may stand for its module. */
function matching(all: readonly Named[], symbol: string, file: string): Named[] {
  const typed = symbol.trim().replace(/^#+ +|\(\)$/g, '');
  const [asked, inPath] = [partsOf(typed.replace(/^\(\*?(\w+)\)/, '$1')), file.split(/[\\/.]/)];
  const tests: ((each: Named) => boolean)[] = [
    ({ name, parts }) =>
      name === typed || (asked.length > 0 && asked.every((part, at) => parts.at(at - asked.length) === part)),
    ({ parts }) =>
      parts.at(-1) === asked.at(-1) && isQualifiedBy([...inPath, ...parts.slice(0, -1)], asked.slice(0, -1)),
    ({ name }) => name.toLowerCase() === typed.toLowerCase(),
  ];
  return tests.map((test) => all.filter(test)).find(({ length }) => length > 0) ?? [];
}
