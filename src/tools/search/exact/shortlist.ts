import { MiB } from '../../../base/limits.ts';
import { parentOf } from '../../../base/relative-paths.ts';
import { isPlaceholder } from '../../../content/chunks.ts';
import { platform } from '../../../system/platform.ts';
import type { Searcher } from '../area.ts';
import { isDocument, type Candidate } from '../candidate.ts';
import type { Ripgrep } from './ripgrep.ts';

/** Reading this many files or bytes takes about as long as starting ripgrep and waiting for its first answer. */
const readDirectly = { unknown: 100, narrowed: 1000, wholeBytes: MiB };
const firstBatchFiles = 1500;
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
  /** Ends a scan that is under way already, and gives the test of a file that it found no match in. */
  cleared?: () => (candidate: Candidate) => boolean;
}

/**
 * The candidates worth reading, in order. The first are all read, since they often fill the page; if many more
 * follow, ripgrep, which reads on every core, picks among them.
 */
export async function* shortlist(
  all: Iterator<Candidate>,
  { isNarrowed, needsRipgrep, isBeyondAscii, cleared }: Traits,
  ripgrep: Ripgrep,
  { omissions }: Searcher,
): AsyncGenerator<Batch> {
  // Starting ripgrep for the first few would only add to the times that it compiles the regex.
  if (!needsRipgrep) yield { candidates: cheapStart(all, isNarrowed) };
  const next = [...cheapStart(all, isNarrowed)];
  const beyond = all.next();
  if (beyond.done) return yield { candidates: next };

  // ripgrep does not say what the files are that it rules out.
  const noteUnknown = (candidates: readonly Candidate[]): void => {
    if (candidates.every(({ known }) => known)) return;
    omissions.addPossible('binary');
    if (isBeyondAscii) omissions.addPossible('encoding');
  };
  noteUnknown(next);
  const ahead: Promise<Batch>[] = [];
  for (const batch of batchesOf([...next, beyond.value], all, cleared?.())) {
    noteUnknown(batch);
    const nominated = nominate(batch, ripgrep);
    // It is dropped unheard if the page fills first.
    nominated.catch(() => {});
    if (ahead.push(nominated) === batchesAhead) yield await ahead.shift()!;
  }
  for (const nominated of ahead) yield await nominated;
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

/** A small batch, which an early match pays little for, and then as few as can be: each costs two processes. */
function* batchesOf(
  start: Candidate[],
  rest: Iterator<Candidate>,
  isCleared?: (candidate: Candidate) => boolean,
): Generator<Candidate[]> {
  let batch: Candidate[] = [];
  let [bytes, most] = [0, firstBatchFiles];
  for (const source of [start, { [Symbol.iterator]: () => rest }]) {
    for (const candidate of source) {
      if (isCleared?.(candidate)) continue;
      if (batch.length === most || bytes > platform.commandLineBytes) {
        yield batch;
        [batch, bytes, most] = [[], 0, Infinity];
      }
      batch.push(candidate);
      bytes += Buffer.byteLength(candidate.file) + 9;
    }
  }
  if (batch.length > 0) yield batch;
}

async function nominate(batch: Candidate[], ripgrep: Ripgrep): Promise<Batch> {
  const through = batch.at(-1)!;
  const ours = new Set(batch.filter(isNotForRipgrep));
  const shown = inShownFolders(batch);
  const files = shown.filter((candidate) => !ours.has(candidate)).map(({ file }) => file);
  if (files.length === 0) return { candidates: shown, through };
  const mayMatch = await ripgrep.nominate(through.area.base, files);
  return { candidates: shown.filter((candidate) => mayMatch(candidate.file) || ours.has(candidate)), through };
}

/** Judging folders spares a narrow scope most of a scan, for far less than judging each file would cost. */
function inShownFolders(batch: readonly Candidate[]): Candidate[] {
  let [folder, shows] = ['', true];
  return batch.filter(({ area, file }) => {
    const parent = parentOf(file);
    if (parent !== folder)
      [folder, shows] = [parent, area.isFile || area.filter.visibilityOf(parent, 'directory') !== 'hidden'];
    return shows;
  });
}

/** ripgrep cannot read a document, and would download a placeholder. */
function isNotForRipgrep(candidate: Candidate): boolean {
  if (isDocument(candidate)) return true;
  if (candidate.known || !platform.hasPlaceholders) return false;
  const stats = candidate.area.filter.admit(candidate.file)?.stat();
  return !stats || isPlaceholder(stats);
}
