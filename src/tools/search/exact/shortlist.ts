import { firstIndex } from '../../../base/entries.ts';
import { lazy } from '../../../base/lazy.ts';
import { MiB } from '../../../base/limits.ts';
import { comparePaths, nameOf, parentOf } from '../../../base/relative-paths.ts';
import type { KnownEntry } from '../../../catalog/snapshot.ts';
import { isPlaceholder } from '../../../content/chunks.ts';
import { platform } from '../../../system/platform.ts';
import type { Area, Searcher } from '../area.ts';
import { isDocument, type Candidate } from '../candidate.ts';
import type { Ripgrep } from './ripgrep.ts';

/** Reading this many files or bytes takes about as long as starting ripgrep and waiting for its first answer. */
const readDirectly = { unknown: 100, narrowed: 1000, wholeBytes: MiB, regexBytes: 4 * MiB };
/** An early match pays little for the first batch. Each costs a process, so they grow. */
const batchFiles = { first: 1500, growth: 2.5, most: 24_000 };
/** With two, ripgrep's threads have work while it starts up again. */
const batchesAhead = 2;

/** Candidates, and the last file that was ruled in or out with them. */
export interface Batch {
  candidates: Iterable<Candidate>;
  through?: Candidate;
}

interface Traits {
  isNarrowed: boolean;
  isPlain: boolean;
  needsRipgrep: boolean;
  isBeyondAscii: boolean;
}

/** The candidates of one area that are worth reading, in order. */
export class Shortlist {
  constructor(
    private readonly all: Iterator<Candidate>,
    /** Whether the search has jumped past a candidate since that was given. */
    private readonly isSkipped: (candidate: Candidate) => boolean,
    private readonly traits: Traits,
    private readonly ripgrep: Ripgrep,
    private readonly omissions: Searcher['omissions'],
  ) {}

  /**
   * The first are all read, since they often fill the page; if many more follow, ripgrep, which reads on every core,
   * picks among them. So it goes again after each jump.
   */
  async *batches(): AsyncGenerator<Batch> {
    for (;;) {
      // Starting ripgrep for the first few would only add to the times that it compiles the regex.
      if (!this.traits.needsRipgrep) yield { candidates: this.#cheapStart() };
      const next = [...this.#cheapStart()];
      const beyond = this.#take(1);
      if (beyond.length === 0) return yield { candidates: next };
      yield* this.#nominated([...next, ...beyond]);
    }
  }

  *#cheapStart(): Generator<Candidate> {
    for (let spent = 0, next; spent < 1 && !(next = this.all.next()).done;) {
      yield next.value;
      spent = this.isSkipped(next.value) ? 0 : spent + costOf(next.value, this.traits);
    }
  }

  /** Ends with the candidates, or with a jump past all that ripgrep has been given. */
  async *#nominated(start: Candidate[]): AsyncGenerator<Batch> {
    const ahead: { through: Candidate; batch: Promise<Batch>; ending: AbortController }[] = [];
    const begin = (files: Candidate[]): void => {
      if (files.length === 0) return;
      if (!files.every(({ known }) => known)) noteUnread(this.omissions, this.traits.isBeyondAscii);
      const ending = new AbortController();
      const batch = nominate(files, this.ripgrep, ending.signal);
      // It is dropped unheard if the page fills first.
      batch.catch(() => {});
      ahead.push({ through: files.at(-1)!, batch, ending });
    };
    let size = batchFiles.first;
    for (begin([...start, ...this.#take(size - start.length)]); ahead.length > 0;) {
      const { through, batch } = ahead.shift()!;
      yield await batch;
      while (ahead[0] && this.isSkipped(ahead[0].through)) ahead.shift()!.ending.abort();
      for (let room = this.isSkipped(through) ? 0 : batchesAhead - ahead.length; room > 0; room--)
        begin(this.#take((size = Math.min(batchFiles.most, size * batchFiles.growth))));
    }
  }

  #take(most: number): Candidate[] {
    const candidates: Candidate[] = [];
    for (let next; candidates.length < most && !(next = this.all.next()).done;) candidates.push(next.value);
    return candidates;
  }
}

/** For files that were ruled out with no word on what they are. */
export function noteUnread(omissions: Searcher['omissions'], isBeyondAscii: boolean): void {
  omissions.addPossible('binary');
  if (isBeyondAscii) omissions.addPossible('encoding');
}

/** Of reading a file here, as a share of what a start of ripgrep costs. */
function costOf({ area, known }: Candidate, { isNarrowed, isPlain }: Traits): number {
  if (area.selection.sifted?.areMatches) return 1 / readDirectly.narrowed;
  if (!known || !isNarrowed)
    return Math.max(1 / readDirectly.unknown, (known?.pieces.at(-1)!.end || 0) / readDirectly.wholeBytes);
  const bytes = isPlain ? 0 : known.pieces.reduce((sum, { start, end }) => sum + end - start, 0);
  return Math.max(1 / readDirectly.narrowed, bytes / readDirectly.regexBytes);
}

async function nominate(batch: Candidate[], ripgrep: Ripgrep, signal: AbortSignal): Promise<Batch> {
  const through = batch.at(-1)!;
  const { area } = through;
  const chosen: Candidate[] = [];
  const paths: string[] = [];
  const asked = new Map<string, Candidate[]>();
  for (const [folder, candidates] of byFolder(batch)) {
    // Judging folders spares a narrow scope most of a scan, for far less than judging each file would cost.
    if (!area.isFile && area.filter.visibilityOf(folder, 'directory') === 'hidden') continue;
    const files = filesIn(area, folder);
    const areLocal = !platform.hasPlaceholders || (files.length > 0 && files.every(({ isLocal }) => isLocal));
    const theirs: Candidate[] = [];
    // ripgrep cannot read a document, and would download a placeholder.
    for (const candidate of candidates)
      (isDocument(candidate) || (!areLocal && mayBePlaceholder(candidate, files)) ? chosen : theirs).push(candidate);
    asked.set(folder, theirs);
    if (areLocal && theirs.length > 1 && theirs.length === files.length) paths.push(folder);
    else for (const { file } of theirs) paths.push(file);
  }
  const nominees = await ripgrep.nominate(area.base, paths, { signal });
  for (const [folder, theirs] of asked)
    for (const candidate of nominees.mayBeIn(folder) ? theirs : [])
      if (nominees.has(candidate.file)) chosen.push(candidate);
  return { candidates: chosen.sort((a, b) => comparePaths(a.file, b.file)), through };
}

function byFolder(batch: readonly Candidate[]): Map<string, Candidate[]> {
  const folders = new Map<string, Candidate[]>();
  let last: { folder: string; candidates: Candidate[] } | undefined;
  for (const candidate of batch) {
    const folder = parentOf(candidate.file);
    if (folder !== last?.folder)
      last = { folder, candidates: folders.get(folder) ?? folders.set(folder, []).get(folder)! };
    last.candidates.push(candidate);
  }
  return folders;
}

const filesByFolder = new WeakMap<object, Map<string, () => readonly KnownEntry[]>>();

/** All the regular files of one of an area's folders, ignored ones too. None if the area does not know them all. */
function filesIn({ selection: { siblings, isWhole } }: Area, folder: string): readonly KnownEntry[] {
  if (!isWhole) return [];
  if (!filesByFolder.has(siblings)) {
    const folders = siblings
      .filter((entries) => entries.length > 0)
      .map(
        (entries) => [parentOf(entries[0]!.path), lazy(() => entries.filter(({ type }) => type === 'file'))] as const,
      );
    filesByFolder.set(siblings, new Map(folders));
  }
  return filesByFolder.get(siblings)!.get(folder)?.() ?? [];
}

function mayBePlaceholder({ area, file }: Candidate, files: readonly KnownEntry[]): boolean {
  const name = nameOf(file);
  const entry = files[firstIndex(files, (each) => each.name >= name)];
  if (entry?.name === name && entry.isLocal) return false;
  const stats = area.filter.admit(file)?.stat();
  return !stats || isPlaceholder(stats);
}
