import { LRUCache } from 'lru-cache';
import { limits } from '../base/limits.ts';
import { isWithin } from '../base/paths.ts';
import { pacer } from '../base/scheduling.ts';
import { changeIds, headingOf, pathsOf, undoneAmong, type ChangeHeading } from '../journal/history.ts';
import type { Journal } from '../journal/journal.ts';
import { gitSummariesOf } from './git-summary.ts';
import { isNamed, labelOf, type Named } from './label.ts';
import type { GitSummary } from './views.ts';

/** A change without its steps and its attachment, which can be large. */
export type ListedChange = Pick<
  ChangeHeading,
  'id' | 'time' | 'client' | 'host' | 'tool' | 'summary' | 'undoable' | 'undoes' | 'failed'
> & {
  paths: string[];
  git: GitSummary[];
  /** The undo that has taken it back, if one has and that stands. */
  undoneBy?: string;
};

export interface HistoryFilter {
  client?: string;
  sinceMs?: number;
  /** The names of one file or folder: with and without its links resolved. */
  paths?: string[];
  text?: string;
}

/** What changes and calls have in common. */
type Event = Named & { time: string; paths: string[]; summary?: string; git?: GitSummary[] };

export function matches(event: Event, { client, sinceMs, paths, text }: HistoryFilter, holdsTrees = false): boolean {
  const wanted = text?.toLowerCase();
  // Moving or deleting a folder touches all that is in it.
  const touches = (touched: string): boolean =>
    paths!.some((each) => isWithin(touched, each) || (holdsTrees && isWithin(each, touched)));
  const mentions = (said = ''): boolean => said.toLowerCase().includes(wanted!);
  // A repository counts only as a whole, or each of its files would find all of its commits.
  const touchesInGit = (git: GitSummary): boolean =>
    paths!.some((each) => isWithin(git.repository, each)) || git.paths.some(touches);
  const mentionsInGit = (git: GitSummary): boolean => [git.repository, ...git.effects, ...git.paths].some(mentions);
  const { git = [] } = event;
  return (
    isNamed(event, client) &&
    (sinceMs === undefined || Date.parse(event.time) >= sinceMs) &&
    (paths === undefined || event.paths.some(touches) || git.some(touchesInGit)) &&
    (!wanted || mentions(event.summary) || event.paths.some(mentions) || git.some(mentionsInGit))
  );
}

/** The finished changes of all clients. A record never changes, so each is read once. */
export class ChangeHistory {
  /** Of the changes that have been read. */
  readonly labels = new Set<string>();
  readonly #known = new LRUCache<string, ListedChange>({
    maxSize: limits.rememberedPaths,
    sizeCalculation: ({ paths, git }) => git.reduce((sum, each) => sum + each.paths.length, paths.length + 1),
  });

  constructor(private readonly journal: Journal) {}

  /** Up to `count` of those that match and that `admits`, newest first. */
  async list(filter: HistoryFilter, count: number, admits = (_id: string): boolean => true): Promise<ListedChange[]> {
    const [found, undone, pace] = [[] as ListedChange[], new Map<string, string>(), pacer()];
    for (const id of changeIds(this.journal, filter.sinceMs)) {
      if (found.length >= count) break;
      const change = this.#known.get(id) ?? this.#read(id);
      const undoneBy = change && undoneAmong([change], undone).get(id);
      if (change && admits(id) && matches(change, filter, true)) found.push({ ...change, undoneBy });
      const pause = pace();
      if (pause) await pause;
    }
    return found;
  }

  #read(id: string): ListedChange | undefined {
    const heading = headingOf(this.journal.historyFile(id));
    if (!heading) return undefined;
    const change = listedChange(heading, gitSummariesOf(this.journal, heading));
    this.#known.set(id, change);
    this.labels.add(labelOf(change));
    return change;
  }
}

export function listedChange(heading: ChangeHeading, git: GitSummary[] = []): ListedChange {
  const { id, time, client, host, tool, summary, undoable, undoes, failed } = heading;
  return {
    id,
    time,
    client,
    host,
    tool,
    summary,
    undoable,
    undoes,
    failed,
    git,
    paths: [...new Set(pathsOf(heading))],
  };
}
