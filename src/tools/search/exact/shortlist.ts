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
const readDirectly = { unknown: 100, narrowed: 1000, wholeBytes: MiB };
/** An early match pays little for the first batch. Each costs a process, so they grow. */
const batchFiles = { first: 1500, growth: 4, most: 24_000 };
/** With two, ripgrep's threads have work while it starts up again. */
const batchesAhead = 2;

/** Candidates, and the last file that was ruled in or out with them. */
export interface Batch {
  candidates: Iterable<Candidate>;
  through?: Candidate;
}

interface Traits {
  isNarrowed: boolean;
  needsRipgrep: boolean;
  isBeyondAscii: boolean;
}

/**
 * The candidates worth reading, in order. The first are all read, since they often fill the page; if many more
 * follow, ripgrep, which reads on every core, picks among them.
 */
export async function* shortlist(
  all: Iterator<Candidate>,
  { isNarrowed, needsRipgrep, isBeyondAscii }: Traits,
  ripgrep: Ripgrep,
  { omissions }: Searcher,
): AsyncGenerator<Batch> {
  // Starting ripgrep for the first few would only add to the times that it compiles the regex.
  if (!needsRipgrep) yield { candidates: cheapStart(all, isNarrowed) };
  const next = [...cheapStart(all, isNarrowed)];
  const beyond = all.next();
  if (beyond.done) return yield { candidates: next };

  const noteUnknown = (candidates: readonly Candidate[]): void => {
    if (!candidates.every(({ known }) => known)) noteUnread(omissions, isBeyondAscii);
  };
  noteUnknown(next);
  const ahead: Promise<Batch>[] = [];
  for (const batch of batchesOf([...next, beyond.value], all)) {
    noteUnknown(batch);
    const nominated = nominate(batch, ripgrep);
    // It is dropped unheard if the page fills first.
    nominated.catch(() => {});
    if (ahead.push(nominated) === batchesAhead) yield await ahead.shift()!;
  }
  for (const nominated of ahead) yield await nominated;
}

/** For files that were ruled out with no word on what they are. */
export function noteUnread(omissions: Searcher['omissions'], isBeyondAscii: boolean): void {
  omissions.addPossible('binary');
  if (isBeyondAscii) omissions.addPossible('encoding');
}

function* cheapStart(all: Iterator<Candidate>, isNarrowed: boolean): Generator<Candidate> {
  for (let spent = 0; spent < 1;) {
    const { done, value } = all.next();
    if (done) return;
    spent += costOf(value, isNarrowed);
    yield value;
  }
}

/** Of reading a file here, as a share of what a start of ripgrep costs. */
function costOf({ known }: Candidate, isNarrowed: boolean): number {
  if (known && isNarrowed) return 1 / readDirectly.narrowed;
  return Math.max(1 / readDirectly.unknown, (known?.pieces.at(-1)!.end || 0) / readDirectly.wholeBytes);
}

function* batchesOf(start: Candidate[], rest: Iterator<Candidate>): Generator<Candidate[]> {
  let [batch, most] = [start, batchFiles.first];
  for (let next; !(next = rest.next()).done;) {
    if (batch.length >= most) {
      yield batch;
      [batch, most] = [[], Math.min(batchFiles.most, most * batchFiles.growth)];
    }
    batch.push(next.value);
  }
  yield batch;
}

async function nominate(batch: Candidate[], ripgrep: Ripgrep): Promise<Batch> {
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
  const nominees = await ripgrep.nominate(area.base, paths);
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
