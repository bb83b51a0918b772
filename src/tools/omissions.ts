import { includesEntry, type Entry } from '../base/entries.ts';
import { limits } from '../base/limits.ts';
import { depthOf } from '../base/relative-paths.ts';
import { abridge, formatBytes, plural } from '../base/text.ts';
import { mayMatchIn, nameFilterOf } from '../catalog/glob-candidates.ts';
import { pathIn, type Gap, type Selection } from '../catalog/selected.ts';
import type { Extent } from '../catalog/selection.ts';
import type { Listable } from '../guard/checked-path.ts';
import type { Guard } from '../guard/guard.ts';
import { showEntry } from './list/item.ts';

interface Wording {
  /** What was left out. */
  what: string;
  /** How to get it. */
  cure?: string;
  /** A listing has room for a sentence. */
  listed?(names: string): string;
}

const gaps: Record<Gap, Wording> = {
  ignored: {
    what: 'what git ignores',
    cure: '`include_ignored` adds it',
    listed: (names) => `Left out as ignored: ${names}. include_ignored adds them.`,
  },
  link: { what: 'what links lead to', cure: 'name one in `path`' },
  closedLink: { what: 'links to what you may not read' },
  unreadable: {
    what: 'what is not named in UTF-8, or the system would not let scopefs read',
    listed: (names) => `Refused by the system, or not named in UTF-8: ${names}.`,
  },
  beyondLimit: {
    what: 'folders past the limit on entries',
    cure: 'name one in `path`',
    listed: (names) => `The root is too large to catalog whole. Not entered: ${names}. Name one in \`path\`.`,
  },
  beyondWalk: {
    what: `all but the shallowest ${limits.walkEntries} entries of a folder`,
    cure: 'name a deeper `path`',
  },
};

const wordings = {
  ...gaps,
  missingRoot: { what: 'roots that are missing or closed' },
  protected: { what: 'under built-in protection', cure: 'the user can lift it with `--unprotect`' },
  binary: { what: 'binary files' },
  encoding: { what: 'the non-ASCII text of files that are not UTF-8', cure: 'name their `encoding`' },
  placeholder: { what: 'cloud placeholders', cure: 'name one in `path` to download and search it' },
  large: { what: `files with a line or document over ${formatBytes(limits.searchedLineBytes)}` },
  damaged: { what: 'damaged or encrypted documents' },
  excessive: { what: 'documents too long or too large to parse', cure: '`read` may give a few `pages`' },
  slow: { what: 'documents that are still being parsed', cure: 'call again, or name one in `path`' },
  scan: { what: 'pages with no text, as in scans', cure: '`read` shows them with `as_image`' },
  archive: { what: 'the files in archives, but for their names', cure: '`read` takes archive.zip/name' },
  unranked: { what: 'files too large to rank', cure: 'literal and regex search them' },
  late: { what: 'files not yet indexed when time ran out', cure: 'call again' },
} satisfies Record<string, Wording>;

export type Reason = keyof typeof wordings;

type Asked = Pick<Extent, 'glob' | 'depth'>;

const mostNames = 3;
const mostCounted = 100;

/**
 * All that one listing or search left out, and the notes that say so. Whatever skips a file tells it here. It names
 * and counts only what the client may know of, so never what its own rules deny.
 */
export class Omissions {
  /** For each reason, the first few paths as they are shown. None, if there only may be such files. */
  readonly #names = new Map<Reason, Set<string>>();
  readonly #protected = { files: 0, folders: 0 };

  constructor(
    private readonly guard: Guard,
    private readonly verb: 'listed' | 'searched',
  ) {}

  /** The client must be allowed to know of the path. */
  add(reason: Reason, absolute: string): void {
    this.#addName(reason, this.guard.show(absolute));
  }

  /** For files that were ruled out with no word on what they are. */
  addPossible(reason: Reason): void {
    if (!this.#names.has(reason)) this.#names.set(reason, new Set());
  }

  /** Takes back `addPossible`, once the files are known. */
  settle(reason: Reason): void {
    if (this.#names.get(reason)?.size === 0) this.#names.delete(reason);
  }

  /** For a query of all roots, of which these were found. */
  addMissingRoots(found: readonly Listable[]): void {
    const { policy } = this.guard;
    for (const root of policy.roots)
      if (!found.some(({ path }) => path === root.path) && policy.mayReadIn(root))
        this.#addName('missingRoot', root.path);
  }

  /** All that the selections lack, but for what is ignored. */
  addGaps(selections: readonly Selection[], asked: Asked): void {
    for (const selection of selections) {
      for (const gap of Object.keys(gaps) as Gap[])
        if (gap !== 'ignored') this.#addEntries(gap, selection, selection.leftOut[gap] ?? [], asked);
      this.#addProtected(selection, asked, false);
    }
  }

  /** Nearly every project ignores something, so a search tells of it only when it has found nothing. */
  addIgnored(selections: readonly Selection[], asked: Asked): void {
    const names = asked.glob && nameFilterOf(asked.glob);
    for (const selection of selections) {
      const { ignored = [] } = selection.leftOut;
      const folders = ignored.filter(({ type }) => type === 'directory');
      const files = ignored.filter(({ type, name }) => type !== 'directory' && names?.test(name) !== false);
      for (const entries of [folders, files]) this.#addEntries('ignored', selection, entries, asked);
      this.#addProtected(selection, asked, true);
    }
  }

  notes(): string[] {
    const [sentences, phrases]: [string[], string[]] = [[], []];
    for (const [reason, all] of this.#names) {
      const { what, cure, listed }: Wording = wordings[reason];
      const names = [...all];
      if (listed && this.verb === 'listed')
        sentences.push(listed(names.slice(0, mostNames).join(', ') + (all.size > mostNames ? ' and more' : '')));
      else {
        const subject = reason === 'protected' ? `${this.#countOfProtected()} ${what}` : what;
        // Nearly every tree has binary files, so they get the fewest words.
        const example = reason === 'binary' ? '' : `, such as ${names[0]}`;
        const phrase = all.size > 0 ? subject + example : what.replace(/(binary )?files/, 'any $&');
        phrases.push(cure ? `${phrase} (${cure})` : phrase);
      }
    }
    return phrases.length === 0 ? sentences : [...sentences, `Not ${this.verb}: ${phrases.join('; ')}.`];
  }

  #addName(reason: Reason, shown: string): void {
    const names = this.#names.get(reason) ?? new Set();
    // The end of a long path tells most.
    const name = shown.length > 80 ? `${abridge(shown, 20)}${shown.slice(-59).toWellFormed()}` : shown;
    if (names.size <= mostNames) this.#names.set(reason, names.add(name));
  }

  #addEntries(gap: Gap, selection: Selection, entries: readonly Entry[], asked: Asked): void {
    const { filter } = selection;
    for (const entry of entries) {
      if ((this.#names.get(gap)?.size ?? 0) > mostNames) return;
      // What is not named in UTF-8 only counts as a folder.
      const type = gap === 'unreadable' && entry.name.includes('\ufffd') ? 'file' : entry.type;
      if (isAsked(selection, entry, asked) && filter.shows(entry) && filter.shows(entry, 'raw'))
        this.#addName(gap, showEntry(this.guard, filter.spelled(entry.path), type));
    }
  }

  /** A listing marks each protected name that it shows, so only a glob can miss some: those in a protected folder. */
  #addProtected(selection: Selection, asked: Asked, ofIgnored: boolean): void {
    const { filter, siblings, leftOut } = selection;
    if (this.verb === 'listed' && !asked.glob) return;
    for (const entry of filter.mayBeProtected(siblings)) {
      const kind = entry.type === 'directory' ? 'folders' : 'files';
      if (this.#protected[kind] > mostCounted || (this.verb === 'listed' && kind === 'files')) continue;
      if (includesEntry(leftOut.ignored ?? [], entry) !== ofIgnored || !isAsked(selection, entry, asked)) continue;
      if (!filter.isProtected(entry) || !filter.shows(entry, undefined, 'open')) continue;
      this.#protected[kind]++;
      this.#addName('protected', showEntry(this.guard, filter.spelled(entry.path), entry.type));
    }
  }

  #countOfProtected(): string {
    const counted = (count: number, noun: string): string[] =>
      count > mostCounted ? [`over ${plural(mostCounted, noun)}`] : count > 0 ? [plural(count, noun)] : [];
    return [...counted(this.#protected.files, 'file'), ...counted(this.#protected.folders, 'folder')].join(' and ');
  }
}

/** Whether the query could have wanted an entry, or something below it. */
function isAsked(selection: Selection, entry: Entry, { glob, depth }: Asked): boolean {
  const path = pathIn(selection, entry.path);
  return depthOf(path) <= depth && (entry.type === 'file' ? glob?.matches(path) !== false : mayMatchIn(glob, path));
}
