// The files of an edit by glob: those that search would look in, and that may hold a match.
import { isUtf8 } from 'node:buffer';
import path from 'node:path';
import { entryAt, includesEntry } from '../../base/entries.ts';
import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { below, isWithin } from '../../base/paths.ts';
import { plural } from '../../base/text.ts';
import { codecFor } from '../../content/codec.ts';
import { formatOf, mayBeDocument } from '../../content/formats/index.ts';
import type { Readable, Writable } from '../../guard/checked-path.ts';
import { selectAreas, type Area, type SearchedFiles, type Searcher } from '../search/area.ts';
import { readCandidate, type Candidate } from '../search/candidate.ts';
import { OutOfTime } from '../search/deadline.ts';
import { candidatesIn, firstOfKind, toGramQuery } from '../search/exact/candidates.ts';
import { strongest, type Clause } from '../search/regex/literals.ts';
import { toByteRegex } from '../search/regex/translate.ts';
import { searcherFor } from '../search/search.ts';
import type { Call } from '../tool.ts';
import type { LabelledEdit } from './drafts.ts';
import type { Editor } from './edit-content.ts';
import { encodingAmongMany } from './edit.ts';
import { requiredBy } from './required-text.ts';

/** Up to here, a file that holds the required text is taken without a trial: the edit itself will tell. */
const mostUntried = 3000;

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
    this.#searcher = searcherFor(call);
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
    const { omissions, deadline } = this.#searcher;
    // The index holds a file's bytes, which in another encoding are not those of the text.
    const required = this.encoding === undefined ? requiredBy(edit.replacement) : [];
    const [clause, isBeyondAscii] = [strongest(required), /\P{ASCII}/u.test(edit.replacement.oldText)];
    const holdsClause = clause ? testOf(clause) : () => true;
    const [areas] = await Promise.all([
      selectAreas(this.#searcher, asked, { isFirst: true }),
      this.#requireValid(edit),
    ]);
    this.#areas.push(...areas);

    const found = new Map<string, Writable>();
    for (const area of areas) {
      omissions.addIgnored([area.selection], { glob: area.glob, depth: Infinity });
      this.#noteKnown(area, isBeyondAscii);
      for (const target of edited.values()) if (isIn(area, target)) found.set(target.real, target);
      for (const candidate of candidatesIn(area, toGramQuery(required))) {
        let mayMatch = this.encoding !== undefined;
        if (!mayMatch)
          await readCandidate(this.#searcher, candidate, false, ({ bytes }) => {
            if (isBeyondAscii && !isUtf8(bytes)) omissions.add('encoding', area.filter.spelled(candidate.file));
            return !(mayMatch = holdsClause(bytes));
          });
        const target = mayMatch && (await this.#take(candidate, edit, !clause || found.size >= mostUntried));
        if (target && !found.has(target.real)) found.set(target.real, target);
        if (found.size > limits.globEditFiles)
          throw new ScopeError(
            'limit_exceeded',
            `${edit.label} matches in over ${limits.globEditFiles} files, so nothing was changed. Edit one folder at a time.`,
          );
        await deadline.pace();
      }
    }
    return found.size > 0 || areas.some(hasFile) ? [...found.values()] : undefined;
  }

  /** A bad regex is refused before any file is read, and meanwhile the worker starts. */
  async #requireValid(edit: LabelledEdit): Promise<void> {
    if (!edit.replacement.regex) return;
    const outcome = await this.editor.runner.run({
      path: '',
      shown: '',
      bytes: Buffer.alloc(0),
      encoding: undefined,
      edits: [edit],
    });
    if ('failure' in outcome) throw invalidRequest(`In ${edit.label}: ${outcome.failure.message}`);
  }

  #noteKnown(area: Area, isBeyondAscii: boolean): void {
    if (this.encoding !== undefined) return;
    const [binary, notUtf8] = [firstOfKind(area, 'binary'), isBeyondAscii && firstOfKind(area, 'notUtf8')];
    if (binary) this.#searcher.omissions.add('binary', area.filter.spelled(binary));
    if (notUtf8) this.#searcher.omissions.add('encoding', area.filter.spelled(notUtf8));
  }

  /** The file to edit, unless it has no match or cannot be edited. */
  async #take({ area, file }: Candidate, edit: LabelledEdit, needsTrial: boolean): Promise<Writable | undefined> {
    const { guard } = this.call;
    const readable = area.filter.admit(file);
    const stats = readable?.stat();
    if (!readable || !stats?.isFile()) return undefined;
    const target = guard.probe((silent) => silent.writable(readable.path, { mayAsk: true }));
    const why = !target
      ? 'that you may not write'
      : (stats.mode & 0o200) === 0
        ? 'with no write bit'
        : stats.size > limits.editedBytes
          ? 'too large to edit'
          : mayBeDocument(readable) && this.#isFixedDocument(readable)
            ? 'of a kind that cannot be edited'
            : undefined;
    const isTried = (needsTrial || why) && stats.size <= limits.editedBytes;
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
    const { kind } = formatOf(target, bytes);
    // Search has just read a document, and found what the edit requires.
    if (kind === 'document' && this.encoding === undefined) return true;
    if (kind !== 'text' && bytes.includes(0) && codecFor(bytes, this.encoding).newline.length === 1) {
      this.#searcher.omissions.add('binary', target.path);
      return false;
    }
    const encoding = encodingAmongMany(bytes, this.encoding);
    const outcome = await this.editor.runner.run({ path: target.path, shown: '', bytes, encoding, edits: [edit] });
    return 'failure' in outcome || outcome.counts[0]! > 0;
  }

  #read(target: Readable, length?: number): Buffer | undefined {
    const bytes = this.call.guard.probe((silent) => silent.open(target).use((file) => file.read(0, length)));
    if (!bytes) this.#searcher.omissions.add('unreadable', target.path);
    return bytes;
  }
}

function testOf(clause: Clause): (bytes: Buffer) => boolean {
  if (clause.some(({ fold }) => fold)) {
    const regex = toByteRegex(clause, true);
    return (bytes) => bytes.toString('latin1').search(regex) !== -1;
  }
  const literals = clause.map(({ text }) => Buffer.from(text));
  return (bytes) => literals.some((literal) => bytes.includes(literal));
}

/** Whether a file is one of an area's, and its glob's. */
function isIn(area: Area, { real }: Writable): boolean {
  if (!isWithin(real, area.target.real)) return false;
  const file = below(real, area.base).replaceAll(path.sep, '/');
  return includesEntry(area.selection.entries, entryAt(file, 'file')) && area.matchesGlob(file);
}

function hasFile(area: Area): boolean {
  return area.shards.some(({ files }) =>
    files.slice(...area.rangeOf(files)).some((file) => area.matchesGlob(file) && area.filter.admit(file)),
  );
}
