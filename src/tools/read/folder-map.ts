import { filesAmong, rangeBelow } from '../../base/entries.ts';
import { toScopeError } from '../../base/errors.ts';
import { inFairOrder, sharesOf } from '../../base/fair-share.ts';
import { limits, MiB } from '../../base/limits.ts';
import { comparePaths } from '../../base/relative-paths.ts';
import { abridge, plural } from '../../base/text.ts';
import { selectTrees } from '../../catalog/selection.ts';
import { isPlaceholder } from '../../content/chunks.ts';
import type { Outline } from '../../content/outline/definition.ts';
import { languageOf } from '../../content/outline/languages.ts';
import type { Readable } from '../../guard/checked-path.ts';
import { countsByFolder } from '../folder-counts.ts';
import { Omissions } from '../omissions.ts';
import { standingOf } from '../search/ranked/standing.ts';
import type { Call } from '../tool.ts';
import { outlineOf, showDefinition } from './outlined.ts';
import type { FileResult, Options } from './read-files.ts';

interface Source {
  shown: string;
  standing: number;
  admit(): Readable | undefined;
}

interface Mapped extends Outline {
  shown: string;
}

/** The least room in which a file's names say something of it. */
const leastNameBytes = 100;
/** A larger source file is made by a program. */
const largestBytes = MiB;
const notesBytes = 700;
const aside = /(?:^|\/)(?:\.[^/]*|docs?|examples?|samples?|bench\w*|scripts)\/|\.(?:mdx?|config\.\w+|examples?\.\w+)$/i;

/** The source files below a folder with what each defines, in as much detail as fits. */
export async function mapFolder(
  call: Call<unknown>,
  typed: string,
  options: Options,
  room: number,
): Promise<FileResult> {
  const { guard } = call;
  const folder = guard.listable(typed);
  const extent = { depth: Infinity, includeIgnored: false, links: { wants: 'contents', isNamed: true } } as const;
  const selections = await selectTrees(call, [folder], extent);
  const omissions = new Omissions(guard, 'listed');
  omissions.addGaps(selections, extent);
  const sources = selections.flatMap(({ entries, filter, isWhole }) =>
    filesAmong(isWhole ? entries.slice(...rangeBelow(entries, filter.start)) : entries)
      .filter((file) => languageOf(file) && filter.visibilityOf(file, 'file') === 'open')
      .map((file): Source => {
        const standing = standingOf(filter.relative(file)) * (aside.test(filter.relative(file)) ? 0.9 : 1);
        return { shown: guard.show(filter.spelled(file)), standing, admit: () => filter.admit(file) };
      }),
  );

  const mapped = (
    await Promise.all(choose(sources, room - notesBytes).map((each) => parse(call, each, options)))
  ).flat();
  const names = new Set(mapped.map(({ shown }) => shown));
  const others = sources.filter(({ shown }) => !names.has(shown));
  const content = layOut(
    mapped.toSorted((a, b) => comparePaths(a.shown, b.shown)),
    room - notesBytes,
  );
  const notes = [
    `Outline of ${others.length > 0 ? `${mapped.length} of ` : ''}${plural(sources.length, 'source file')}.`,
    others.length > 0 &&
      `Name a folder or file for the others, which are in ${countsByFolder(others, ({ shown }) => shown)}.`,
    ...omissions.notes(),
  ];
  return { path: folder.path, content, note: notes.filter(Boolean).join(' ') };
}

/** The files that fit: a project's own code before its pages and tests, and as many from each folder. */
function choose(sources: readonly Source[], room: number): { shown: string; target: Readable }[] {
  const chosen: { shown: string; target: Readable }[] = [];
  let [roomLeft, bytesLeft] = [room, limits.outlinedBytes];
  for (const { shown, admit } of inFairOrder(sources, (each) => each.shown).sort((a, b) => b.standing - a.standing)) {
    const target = admit();
    const stats = target?.stat();
    if (!target || !stats || stats.size > largestBytes || isPlaceholder(stats)) continue;
    roomLeft -= Buffer.byteLength(shown) + leastNameBytes;
    bytesLeft -= stats.size;
    if (chosen.length > 0 && (roomLeft < 0 || bytesLeft < 0)) break;
    chosen.push({ shown, target });
  }
  return chosen;
}

/** Nothing for a file that cannot be read, which is then counted among the others. */
async function parse(
  { guard, signal }: Call<unknown>,
  { shown, target }: { shown: string; target: Readable },
  options: Options,
): Promise<Mapped[]> {
  try {
    return [{ shown, ...(await outlineOf(guard, target.path, options)).outline }];
  } catch (error) {
    signal.throwIfAborted();
    if (toScopeError(error).code === 'server_error') throw error;
    return [];
  }
}

function layOut(files: readonly Mapped[], room: number): string {
  const headingOf = ({ shown, lines }: Mapped): string => `${shown} (${plural(lines, 'line')})`;
  const inFull = files
    .map((file) => `${headingOf(file)}\n${file.definitions.map((each) => ` ${showDefinition(each)}`).join('')}`)
    .join('');
  if (Buffer.byteLength(inFull) <= room) return inFull;

  // The outermost and then the longest say most about a file.
  const names = files.map(({ definitions }) => [
    ...new Set(
      definitions
        .toSorted((a, b) => a.depth - b.depth || b.last - b.first - (a.last - a.first))
        .map(({ name }) => abridge(name, 50)),
    ),
  ]);
  const fixed = files.reduce((sum, file) => sum + Buffer.byteLength(headingOf(file)) + ': +9999\n'.length, 0);
  const shares = sharesOf(
    names.map((each) => Buffer.byteLength(each.join(', ')) + 2),
    room - fixed,
  );
  const lines = files.map((file, at) => {
    let left = shares[at]!;
    const fitting = names[at]!.filter((name) => (left -= Buffer.byteLength(name) + 2) >= 0);
    const more = names[at]!.length - fitting.length;
    return `${headingOf(file)}${names[at]!.length > 0 ? ': ' : ''}${fitting.join(', ')}${more > 0 ? ` +${more}` : ''}\n`;
  });
  return lines.join('');
}
