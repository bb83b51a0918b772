import { lazy } from '../base/lazy.ts';
import { limits } from '../base/limits.ts';
import { pathChangesOf } from '../journal/change-diff.ts';
import { changesUndoneBy, findChange } from '../journal/history.ts';
import { timeOfId } from '../journal/journal.ts';
import { auditFolder } from './audit-log.ts';
import { Decisions, type LoggedRefusal } from './decisions.ts';
import type { Engine } from './engine.ts';
import { gitSummariesOf } from './git-summary.ts';
import { ChangeHistory, matches, type ListedChange } from './history.ts';
import { labelOf } from './label.ts';
import { toUser } from './verdicts.ts';
import type { ActivityPage, ActivityQuery, ChangeView, DiffPage, RefusalView } from './views.ts';

const pathsShown = 3;

/** Sorts as time does. */
const placeOf = ({ timeMs, id }: { timeMs: number; id: string }): string => `${String(timeMs).padStart(15, '0')}-${id}`;

/** The changes and refusals of all processes, as one list. */
export class Activity {
  readonly #changes: ChangeHistory;
  readonly #decisions: Decisions;
  /** The first page does not wait for the rest, but the filters and the list of clients need it. */
  readonly #readAhead = lazy(() => void this.#changes.list({}, Infinity, () => false).catch(() => {}));

  constructor(private readonly engine: Engine) {
    this.#changes = new ChangeHistory(engine.journal);
    this.#decisions = new Decisions(auditFolder(engine.stateFolder));
  }

  /** Newest first. */
  async page({ kind, before, ...filter }: ActivityQuery): Promise<ActivityPage> {
    const size = limits.activityPerPage;
    const isOlder = (timeMs: number, id: string): boolean => before === undefined || placeOf({ timeMs, id }) < before;
    const changes =
      kind === 'refusal' ? [] : await this.#changes.list(filter, size + 1, (id) => isOlder(timeOfId(id), id));
    const refusals = this.#decisions.refusals();
    const shownRefusals = (kind === 'change' ? [] : refusals)
      .filter((each) => matches(each, filter) && isOlder(each.timeMs, each.id))
      .toSorted((a, b) => b.timeMs - a.timeMs || (a.id < b.id ? 1 : -1))
      .slice(0, size + 1);
    const shownChanges = changes.map((change) => changeView(change, this.#decisions.isApproved(change.id)));
    const items = [...shownChanges, ...shownRefusals.map(refusalView)].toSorted((a, b) =>
      placeOf(a) < placeOf(b) ? 1 : -1,
    );
    setImmediate(this.#readAhead);
    return {
      items: items.slice(0, size),
      next: items.length > size ? placeOf(items[size - 1]!) : undefined,
      clients: [...new Set([...this.#changes.labels, ...this.#decisions.labels])].toSorted(),
    };
  }

  async diff(id: string, start = 0): Promise<DiffPage> {
    const change = findChange(this.engine.journal, id);
    const end = start + limits.diffsPerPage;
    return {
      files: await pathChangesOf(this.engine, change, start, end),
      git: start === 0 ? gitSummariesOf(this.engine.journal, change) : [],
      next: end < change.steps.length ? end : undefined,
    };
  }
}

function changeView(change: ListedChange, isApproved: boolean): ChangeView {
  const { id, tool, summary, paths, undoable, undoneBy } = change;
  return {
    kind: 'change',
    id,
    timeMs: timeOfId(id),
    who: labelOf(change),
    tool,
    summary,
    paths: paths.slice(0, pathsShown),
    pathCount: paths.length,
    undoable,
    isUndone: undoneBy !== undefined,
    undoes: changesUndoneBy(change).length,
    isApproved,
    repositories: change.git.map(({ repository }) => repository),
  };
}

function refusalView(refusal: LoggedRefusal): RefusalView {
  const { id, timeMs, tool, command, error, paths, client_key, reason } = refusal;
  const shown = { paths: paths.slice(0, pathsShown), pathCount: paths.length, reason: reason && toUser(reason) };
  return { kind: 'refusal', id, timeMs, who: labelOf(refusal), tool, command, error, ...shown, clientKey: client_key };
}
