// The files of an edit by glob: those that search would look in, and that may hold a match.
import path from 'node:path';
import { entryAt, includesEntry } from '../../base/entries.ts';
import { invalidRequest, ScopeError, unlessFailing } from '../../base/errors.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { below, isWithin } from '../../base/paths.ts';
import { plural } from '../../base/text.ts';
import { formatOf, mayBeDocument } from '../../content/formats/index.ts';
import type { Readable, Writable } from '../../guard/checked-path.ts';
import { selectAreas, type Area, type SearchedFiles, type Searcher } from '../search/area.ts';
import type { Candidate } from '../search/candidate.ts';
import { OutOfTime } from '../search/deadline.ts';
import type { Hit } from '../search/exact/line-matcher.ts';
import { compilePattern, forEncoding, spansLines, type Pattern } from '../search/exact/pattern.ts';
import { scan } from '../search/exact/scan.ts';
import { strongest } from '../search/regex/literals.ts';
import { searcherFor } from '../search/search.ts';
import type { Call } from '../tool.ts';
import type { LabelledEdit } from './drafts.ts';
import { encodingAmongMany, type Editor } from './edit-content.ts';
import type { Replacement } from './replacement.ts';
import { escapeAscii, isMultiline, requiredBy } from './required-text.ts';

type AreaFile = Pick<Candidate, 'area' | 'file'>;

const longestBom = 4;

/** Picks the files for the globs of one call, and keeps what it had to leave out. */
export class GlobSelector {
  readonly #searcher: Searcher;
  readonly #areas: Area[] = [];
  /** Files that match, by why they cannot be edited. */
  readonly #refused = new Map<string, Set<string>>();

  constructor(
    private readonly call: Call,
    private readonly editor: Editor,
    private readonly encoding: string | undefined,
  ) {
    this.#searcher = searcherFor(call, encoding);
  }

  /** `edited` has the files of earlier edits, which may have written a match. Gives none if the glob matches no name. */
  async select(
    asked: SearchedFiles,
    edit: LabelledEdit,
    edited: ReadonlyMap<string, Writable>,
  ): Promise<Writable[] | undefined> {
    try {
      return await this.#select(asked, edit, edited);
    } catch (error) {
      if (!(error instanceof OutOfTime)) throw error;
      throw new ScopeError(
        'timeout',
        `Finding the files took over ${limits.searchMs / SECOND} s, so nothing was changed. Narrow \`glob\`, or name a folder in \`path\`.`,
      );
    }
  }

  notes(): string[] {
    const refused = [...this.#refused].map(
      ([why, names]) => `${plural(names.size, 'file')} ${why}, such as ${[...names].slice(0, 2).join(', ')}`,
    );
    // Unlike search, edit takes an ignored folder only by its name.
    const skipped = this.#searcher.omissions
      .notes()
      .map((note) => note.replace('`include_ignored` adds it', 'name it in `path`'));
    return [...(refused.length > 0 ? [`Not edited, though they match: ${refused.join('; ')}.`] : []), ...skipped];
  }

  /** Lets the index catch up, now that it takes no time from the edit. */
  close(): void {
    for (const { index, isIndexed } of this.#areas) if (isIndexed) index.update();
  }

  async #select(
    asked: SearchedFiles,
    edit: LabelledEdit,
    edited: ReadonlyMap<string, Writable>,
  ): Promise<Writable[] | undefined> {
    const { codec } = this.#searcher;
    // Search reads a notebook as cells even then, so every file is tried.
    const isRaw = this.encoding !== undefined && !codec;
    const { pattern, isSure } = searchFor(isRaw ? { oldText: '\n', newText: '' } : edit.replacement);
    const searching = this.#search(asked, codec ? forEncoding(pattern, codec) : pattern);
    // A bad regex fails both, and only the one error has the right advice.
    searching.catch(() => {});
    const matchesEmpty = await this.#tryOnEmpty(edit);
    const { areas, candidates } = await searching;
    const lineless = matchesEmpty ? await this.#emptyFiles(areas) : [];
    const found = new Map([...edited].filter(([, target]) => areas.some((area) => isIn(area, target))));
    for (const candidate of [...candidates, ...lineless]) {
      const target = await this.#take(candidate, edit, isSure && candidates.size <= limits.globEditFiles);
      if (target && !found.has(target.real)) found.set(target.real, target);
      if (found.size > limits.globEditFiles)
        throw new ScopeError(
          'limit_exceeded',
          `${edit.label} matches in over ${limits.globEditFiles} files, so nothing was changed. Edit one folder at a time.`,
        );
      await this.#searcher.deadline.pace();
    }
    return found.size > 0 || areas.some((area) => area.hasFile()) ? [...found.values()] : undefined;
  }

  async #search(asked: SearchedFiles, pattern: Pattern): Promise<{ areas: Area[]; candidates: Set<Candidate> }> {
    const searcher = this.#searcher;
    const areas = await selectAreas(searcher, asked, { isFirst: true });
    this.#areas.push(...areas);
    for (const { selection, glob } of areas) searcher.omissions.addIgnored([selection], { glob, depth: Infinity });
    const candidates = new Set<Candidate>();
    const add = ({ chunk }: Hit): boolean => (candidates.add(chunk.candidate), true);
    const ending = await scan(searcher, areas, pattern, { wanted: 2000, firstOfFile: true, needsContext: false, add });
    if (ending.is === 'late') throw new OutOfTime();
    return { areas, candidates };
  }

  /** Search finds lines, so it passes over a file that holds nothing, or only a byte order mark. */
  async #emptyFiles(areas: readonly Area[]): Promise<AreaFile[]> {
    const empty: AreaFile[] = [];
    for (const area of areas)
      for (const file of area.shards.flatMap(({ files }) => files.slice(...area.rangeOf(files)))) {
        const readable = area.matchesGlob(file) ? area.filter.admit(file) : undefined;
        const stats = readable?.stat();
        const bytes = stats?.isFile() && stats.size <= longestBom && !mayBeDocument(readable!) && this.#read(readable!);
        if (bytes && formatOf(readable!, bytes).kind === 'text') empty.push({ area, file });
        await this.#searcher.deadline.pace();
      }
    return empty;
  }

  /** Whether an edit matches in an empty file. It refuses a bad regex, and starts the worker while the files are being found. */
  async #tryOnEmpty(edit: LabelledEdit): Promise<boolean> {
    if (!edit.replacement.regex) return false;
    const outcome = await this.editor.runner.run({
      path: '',
      shown: '',
      bytes: Buffer.alloc(0),
      encoding: undefined,
      edits: [edit],
    });
    if ('failure' in outcome) throw invalidRequest(`In ${edit.label}: ${outcome.failure.message}`);
    return outcome.counts[0]! > 0;
  }

  /** The file to edit, unless it has no match or cannot be edited. */
  async #take({ area, file }: AreaFile, edit: LabelledEdit, isSure: boolean): Promise<Writable | undefined> {
    const { guard } = this.call;
    const readable = area.filter.admit(file);
    const stats = readable?.stat();
    if (!readable || !stats?.isFile()) return undefined;
    const target = unlessFailing(() => guard.writable(readable.path, { mayAsk: true }));
    const why = !target
      ? 'that you may not write'
      : (stats.mode & 0o200) === 0
        ? 'with no write bit'
        : stats.size > limits.editedBytes
          ? 'too large to edit'
          : mayBeDocument(readable) && this.#isFixedDocument(readable)
            ? 'of a kind that cannot be edited'
            : undefined;
    const isTried = (!isSure || why) && stats.size <= limits.editedBytes;
    if (isTried && !(await this.#matches(readable, edit))) return undefined;
    if (why === undefined) return target;
    this.#refused.set(why, (this.#refused.get(why) ?? new Set<string>()).add(guard.show(readable.path)));
    return undefined;
  }

  #isFixedDocument(target: Readable): boolean {
    const format = formatOf(target, this.#read(target, limits.sniffedBytes) ?? Buffer.alloc(0));
    return format.kind === 'document' && !format.rewrite;
  }

  /** A failure counts as a match, so that the edit itself reports it. */
  async #matches(target: Readable, edit: LabelledEdit): Promise<boolean> {
    const bytes = this.#read(target);
    if (!bytes) return false;
    const encoding = encodingAmongMany(target, bytes, this.encoding);
    // Search has just read a document, and found what the edit requires.
    if (formatOf(target, bytes, encoding).kind === 'document') return true;
    const outcome = await this.editor.runner.run({ path: target.path, shown: '', bytes, encoding, edits: [edit] });
    return 'failure' in outcome || outcome.counts[0]! > 0;
  }

  #read(target: Readable, length?: number): Buffer | undefined {
    const bytes = this.call.guard.probe((silent) => silent.open(target).use((file) => file.read(0, length)));
    if (!bytes) this.#searcher.omissions.add('unreadable', target.path);
    return bytes;
  }
}

/** A search that finds each file in which an edit matches. `isSure`: it finds few others. */
function searchFor(replacement: Replacement): { pattern: Pattern; isSure: boolean } {
  const { oldText, regex = false, wholeWord = false } = replacement;
  const isSure = !spansLines(oldText) && !(regex && (isMultiline(oldText) || /\\[rn]/.test(oldText)));
  const clause = strongest(requiredBy(replacement)) ?? [];
  // Plain text is found soonest, if it is long enough to tell.
  const isTelling = clause.length > 0 && clause.every(({ text }) => text.length >= 6);
  if (regex && isSure && !isTelling)
    return { pattern: compilePattern(oldText, { regex, ignoreCase: false, wholeWord }), isSure };
  const query = clause.map(({ text }) => escapeAscii(/^.{0,200}/su.exec(text)![0])).join('|');
  const ignoreCase = clause.some(({ fold }) => fold);
  const pattern = compilePattern(query || '^', { regex: true, ignoreCase, wholeWord: false });
  return { pattern: { ...pattern, isBeyondAscii: /\P{ASCII}/u.test(oldText) }, isSure };
}

/** Whether a file is one of an area's, and its glob's. */
function isIn(area: Area, { real }: Writable): boolean {
  if (!isWithin(real, area.target.real)) return false;
  const file = below(real, area.base).replaceAll(path.sep, '/');
  return includesEntry(area.selection.entries, entryAt(file, 'file')) && area.matchesGlob(file);
}
