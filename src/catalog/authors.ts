import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { MINUTE } from '../base/limits.ts';
import { recentChanges } from '../journal/history.ts';
import type { Journal } from '../journal/journal.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { Change, ChangeType } from './change.ts';

/** A stretch of time in which a client was changing what lies at or below a real path. */
export interface Attribution {
  by: string;
  path: string;
  fromMs: number;
  untilMs: number;
  /** Whether it is about the path alone, as for a missing parent that was created. */
  isShallow?: boolean;
  /** What a move or a deletion did to all below the path. Such a change carries no time of its own. */
  did?: ChangeType;
}

/** A file system's clock may be this far behind the process's. */
const tickMs = 10;

/** What the journal knows of the changes, by any scopefs process, that ended after a time. */
export function journalledAttributions(journal: Journal, sinceMs: number): Attribution[] {
  // Changes are reported with or without a state folder that can be read.
  const headings = unlessFailing(() => recentChanges(journal, sinceMs - MINUTE)) ?? [];
  return headings.flatMap(({ id, client, time, steps, folders }) => {
    // A record moves into the history as its change ends.
    const untilMs = lstatOrNone(journal.historyFile(id))?.ctimeMs ?? Infinity;
    if (untilMs < sinceMs - tickMs) return [];
    const attribution = { by: client, fromMs: Date.parse(time), untilMs };
    return [
      ...folders.map((folder): Attribution => ({ ...attribution, path: folder, isShallow: true, did: 'created' })),
      ...steps.flatMap((step): Attribution[] =>
        step.from === undefined
          ? [{ ...attribution, path: step.path, did: step.removes ? 'deleted' : undefined }]
          : [
              { ...attribution, path: step.from, did: 'deleted' },
              { ...attribution, path: step.path, did: 'created' },
            ],
      ),
    ];
  });
}

/** Tells who made a change, from its path and its time. */
export class Authors {
  readonly #byPath = new Map<string, Attribution[]>();

  constructor(attributions: readonly Attribution[]) {
    for (const attribution of attributions.toSorted((a, b) => b.fromMs - a.fromMs)) {
      if (!this.#byPath.has(attribution.path)) this.#byPath.set(attribution.path, []);
      this.#byPath.get(attribution.path)!.push(attribution);
    }
  }

  of(real: string, change: Change): string | undefined {
    for (let place = real, last = ''; place !== last; last = place, place = path.dirname(place)) {
      const attribution = this.#byPath
        .get(place)
        ?.find((each) => (place === real || !each.isShallow) && explains(each, change));
      if (attribution) return attribution.by;
    }
    return undefined;
  }
}

function explains({ fromMs, untilMs, did }: Attribution, { type, item, ctimeMs }: Change): boolean {
  const [isAfterStart, isBeforeEnd] = [ctimeMs >= fromMs - tickMs, ctimeMs <= untilMs];
  if (did !== type) return isAfterStart && isBeforeEnd;
  // A moved file keeps its older time. A folder, or what has gone, has the time of the folder above, which may be later.
  return type === 'deleted' || item === 'directory' ? isAfterStart : isBeforeEnd;
}
