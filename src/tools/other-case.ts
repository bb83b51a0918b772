import { rangeBelow } from '../base/entries.ts';
import { unlessFailing } from '../base/errors.ts';
import { abridge } from '../base/text.ts';
import { nameFilterOf } from '../catalog/glob-candidates.ts';
import { pathIn, type Selection } from '../catalog/selected.ts';
import { compileGlob, type Glob } from '../policy/glob.ts';

/** For a glob that matches nothing: how to write it, if it would match in another case, as `*.heic` would `IMG.HEIC`. */
export function hintOnCase(selections: readonly Selection[], glob: Glob | undefined): string | undefined {
  const lower = glob && !glob.negated && unlessFailing(() => compileGlob(glob.text.toLowerCase()));
  if (!lower) return undefined;
  // What an exclusion took out would not come back in another case.
  const [names, written] = [nameFilterOf(glob), compileGlob(glob.text)];
  for (const selection of selections) {
    const { entries, filter } = selection;
    for (const entry of entries.slice(...rangeBelow(entries, filter.start))) {
      if (names?.test(entry.name) === false) continue;
      const [path, isFolder] = [pathIn(selection, entry.path), entry.type === 'directory'];
      if (!lower.matches(path.toLowerCase(), isFolder) || written.matches(path, isFolder) || !filter.shows(entry))
        continue;
      const respelled = glob.text.replace(/\p{L}+/gu, (word) => path.match(new RegExp(word, 'giu'))?.at(-1) ?? word);
      const advice = unlessFailing(() => compileGlob(respelled).matches(path, isFolder)) ? respelled : path;
      return `A glob minds case, and ${abridge(path, 80)} differs only in that. Try "${abridge(advice, 80)}".`;
    }
  }
  return undefined;
}
