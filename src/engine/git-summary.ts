import { unlessFailing } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import { andMore, plural } from '../base/text.ts';
import { findChange, type ChangeHeading } from '../journal/history.ts';
import type { Journal } from '../journal/journal.ts';
import { spokenRef, spokenTarget } from '../repo/ref-name.ts';
import { differingKeys, pathOfEntry, type Delta } from '../repo/snapshot.ts';
import { recordedIn, type Recorded } from '../tools/git/undo/attachment.ts';
import type { GitSummary } from './views.ts';

const refsNamed = 5;

/** One for each repository. A record that is damaged, or that another version wrote, has none. */
export function gitSummariesOf(journal: Journal, { id, method, attachment }: ChangeHeading): GitSummary[] {
  // What git did is at the end of its record, past the heading.
  if (method !== 'external' && attachment === undefined) return [];
  return unlessFailing(() => recordedIn([findChange(journal, id)]).map(summaryOf)) ?? [];
}

function summaryOf(recorded: Recorded): GitSummary {
  const repository = recorded.top;
  if (recorded.version !== 2)
    return { repository, effects: [recorded.version === 3 ? 'It was cut short.' : 'Staged files changed.'], paths: [] };
  const { delta, committed } = recorded;
  const staged = new Set([...delta.before.entries, ...delta.after.entries].map(pathOfEntry));
  const files = committed
    ? [`The commit changes ${plural(committed.length, 'file')}.`]
    : staged.size > 0
      ? [`What is staged changed for ${plural(staged.size, 'file')}.`]
      : [];
  const paths = (committed ?? [...staged]).map((each) => childOf(repository, each));
  return { repository, effects: [...refEffects(delta), ...files], paths };
}

function refEffects({ before, after }: Delta): string[] {
  const refs = differingKeys(before.refs, after.refs).filter((name) => name.startsWith('refs/'));
  const effectOn = (name: string, old = '', now = ''): string => {
    const [what, from, to] = [spokenRef(name), spokenTarget(old), spokenTarget(now)];
    return !old
      ? `Made ${what} at ${to}.`
      : now
        ? `Moved ${what} from ${from} to ${to}.`
        : `Removed ${what} (${from}).`;
  };
  return [
    ...(before.head === after.head ? [] : [effectOn('HEAD', before.head, after.head)]),
    ...refs.slice(0, refsNamed).map((name) => effectOn(name, before.refs[name], after.refs[name])),
    ...(refs.length > refsNamed ? [`Changed ${refs[refsNamed]}${andMore(refs.length - refsNamed - 1)}.`] : []),
  ];
}
