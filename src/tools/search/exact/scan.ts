import { isUtf8 } from 'node:buffer';
import type { Area, Searcher } from '../area.ts';
import { readCandidate, type Candidate } from '../candidate.ts';
import { OutOfTime } from '../deadline.ts';
import { candidatesIn, noteRuledOut, toGramQuery } from './candidates.ts';
import { LineMatcher, type Hit, type Needs } from './line-matcher.ts';
import type { Pattern } from './pattern.ts';
import { Ripgrep } from './ripgrep.ts';
import { noteUnread, Shortlist } from './shortlist.ts';
import { SpanMatcher } from './span-matcher.ts';

/** A file in the order of a search. */
export interface FilePosition {
  /** The area, by the path of its folder. */
  area: string;
  file: string;
}

/** A part of a search's order. */
export interface Stretch {
  first?: FilePosition;
  /** With it, the stretch ends before this path, in the area of `first`. */
  before?: string;
}

export interface Collector extends Needs {
  /** Says whether it wants more. */
  add(hit: Hit): boolean;
  /** It wants no more from the files of this area that come before this one. It may move on with each hit. */
  readonly skipsTo?: FilePosition;
}

/** How a scan ended: at the end, when the collector was full, or at the deadline with all files `through` one searched. */
export type Ending = { is: 'complete' | 'full' } | { is: 'late'; through: FilePosition | undefined };

export function placeOf({ area, file }: Candidate): FilePosition {
  return { area: area.target.path, file };
}

/** Gives the collector each matching line of the files that the client may read, in order, from `first` on. */
export async function scan(
  searcher: Searcher,
  areas: readonly Area[],
  pattern: Pattern,
  collector: Collector,
  { first, before }: Stretch = {},
): Promise<Ending> {
  const { deadline, omissions } = searcher;
  const ripgrep = new Ripgrep(pattern, deadline);
  const matcher = pattern.multiline ? new SpanMatcher(pattern, ripgrep) : new LineMatcher(pattern, ripgrep, collector);
  const { filter = pattern } = pattern;
  const nominator = filter === pattern ? ripgrep : new Ripgrep(filter, deadline);
  const query = toGramQuery(filter.required);
  const { isBeyondAscii } = pattern;
  const traits = { isNarrowed: query.length > 0, isPlain: filter.plain, needsRipgrep: !filter.finder, isBeyondAscii };
  /** The last file that was read to its end, and the last whose hits have all been collected. */
  let read: Candidate | undefined;
  let collected: Candidate | undefined;
  let isCollecting = false;

  const firstIn = ({ target }: Area): string => {
    const position = collector.skipsTo ?? first;
    return position?.area === target.path ? position.file : '';
  };
  const isSkipped = ({ area, file }: Candidate): boolean => file < firstIn(area);

  const collect = async (): Promise<boolean> => {
    isCollecting = true;
    const { skipsTo } = collector;
    const wantsMore = (await matcher.take()).every((hit) => isSkipped(hit.chunk.candidate) || collector.add(hit));
    if (collector.skipsTo !== skipsTo) matcher.startOver();
    [collected, isCollecting] = [read, false];
    return wantsMore;
  };

  let isFull = false;
  const search = (candidate: Candidate): Promise<void> =>
    readCandidate(searcher, candidate, collector.needsContext || filter !== pattern, (excerpt) => {
      if (isBeyondAscii && !isUtf8(excerpt.bytes))
        omissions.add('encoding', candidate.area.filter.spelled(candidate.file));
      const goesOn = matcher.add(candidate, excerpt);
      if (!matcher.isFull) return goesOn;
      return collect().then((wantsMore) => !(isFull = !wantsMore) && goesOn && !isSkipped(candidate));
    });

  try {
    const start = first ? areas.findIndex(({ target }) => target.path === first.area) : 0;
    for (const area of areas.slice(Math.max(0, start), before === undefined ? undefined : start + 1)) {
      if (area.selection.sifted) noteUnread(omissions, isBeyondAscii);
      const all = candidatesIn(area, query, () => firstIn(area), before);
      const shortlist = new Shortlist(all, isSkipped, traits, nominator, omissions);
      for await (const { candidates, through } of shortlist.batches()) {
        for (const candidate of candidates) {
          if (isSkipped(candidate)) continue;
          await search(candidate);
          if (isFull) return { is: 'full' };
          read = candidate;
          const rest = deadline.pace();
          if (rest) await rest;
        }
        read = through ?? read;
        if (!(await collect())) return { is: 'full' };
      }
    }
    if (before !== undefined) return { is: 'complete' };
    await ripgrep.validate();
    for (const area of areas) noteRuledOut(searcher, area, isBeyondAscii);
    return { is: 'complete' };
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    // What has been read is still decided, unless deciding is what takes too long.
    if (!isCollecting && !(await collect())) return { is: 'full' };
    return { is: 'late', through: collected && placeOf(collected) };
  } finally {
    ripgrep.close();
    nominator.close();
  }
}
