import { abridge } from '../base/text.ts';
import type { Area } from './area.ts';
import type { Searcher, Selection } from './select-areas.ts';

/** Why a search may have found nothing, other than that the text is not there. */
export function hintsFor(
  { query, glob }: Selection & { query: string },
  areas: readonly Area[],
  { skipped }: Searcher,
): string[] {
  if (glob !== undefined && !areas.some(hasFile))
    return [
      `The glob "${abridge(glob, 60)}" matches no file. It is relative to \`path\`; write alternatives as *.{go,md}.`,
    ];
  return skipped.hasReadDocument && /\S\s+\S/.test(query)
    ? ['A match lies within one line, and a document may break a phrase anywhere. Try fewer words, or mode ranked.']
    : [];
}

function hasFile(area: Area): boolean {
  return area.shards.some(({ files }) =>
    files.slice(...area.rangeOf(files)).some((file) => area.matchesGlob(file) && area.admit(file)),
  );
}
