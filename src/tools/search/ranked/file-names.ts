import { distance } from 'fastest-levenshtein';
import { limits } from '../../../base/limits.ts';
import { compileGlob } from '../../../policy/glob.ts';
import type { Area, Searcher } from '../area.ts';
import type { Result } from '../results.ts';
import { standingOf } from './standing.ts';

/** Scores a path in lower case from 0, for no match, to 1. `name` is where its last name starts. */
type Scorer = (path: string, name: number) => number;

/** The files whose paths best fit a query, best first. Slips are allowed for only when nothing holds it as typed. */
export async function findFileNames(searcher: Searcher, areas: readonly Area[], typed: string): Promise<Result[]> {
  const query = comparable(typed.trim()).replaceAll('\\', '/').replace(/^\.\//, '');
  if (/[*?]/.test(query)) {
    const glob = compileGlob(query);
    return best(searcher, areas, (path) => Number(glob.matches(path)));
  }
  const parts = query
    .split(/[\s/]+/)
    .filter(Boolean)
    .slice(0, 12);
  if (parts.length === 0) return [];
  const scorerWith =
    (scoreOf: (part: string, path: string, name: number) => number): Scorer =>
    (path, name) => {
      let sum = 0;
      for (const part of parts) {
        const score = scoreOf(part, path, name);
        if (score === 0) return 0;
        sum += score;
      }
      const isTail = path.endsWith(query) && (path[path.length - query.length - 1] ?? '/') === '/';
      return isTail ? 1 : sum / parts.length;
    };
  const asTyped = await best(searcher, areas, scorerWith(scoreAsTyped));
  if (asTyped.length > 0) return asTyped;
  const loosely = (part: string, path: string, name: number): number =>
    scoreAsTyped(part, path, name) || Math.max(scoreAsSlip(part, path, name), scoreAsLetters(part, path, name));
  return best(searcher, areas, scorerWith(loosely));
}

function comparable(path: string): string {
  return (/[^\0-\x7f]/.test(path) ? path.normalize('NFC') : path).toLowerCase();
}

async function best({ deadline }: Searcher, areas: readonly Area[], scorer: Scorer): Promise<Result[]> {
  const scored: { area: Area; file: string; score: number }[] = [];
  for (const area of areas) {
    for (const { files } of area.shards) {
      for (const file of files.slice(...area.rangeOf(files))) {
        const path = comparable(area.within(file));
        const score = scorer(path, path.lastIndexOf('/') + 1);
        // Among equals the shorter path wins.
        if (score > 0 && area.matchesGlob(file))
          scored.push({
            area,
            file,
            score: score * standingOf(path) ** 0.25 * (1 - Math.min(path.length, 200) / 2000),
          });
      }
      await deadline.pace();
    }
  }
  const results: Result[] = [];
  for (const { area, file, score } of scored.sort((a, b) => b.score - a.score)) {
    if (results.length > limits.rankedResults) break;
    if (area.filter.admit(file)) results.push({ path: area.filter.spelled(file), score: Number(score.toFixed(3)) });
  }
  return results;
}

function scoreAsTyped(part: string, path: string, name: number): number {
  const at = path.indexOf(part, name);
  if (at === -1) return !path.includes(part) ? 0 : `/${path}`.includes(`/${part}/`) ? 0.6 : 0.45;
  if (at > name) return /[a-z\d]/.test(path[at - 1]!) ? 0.6 : 0.7;
  return (path[at + part.length] ?? '.') === '.' ? 0.95 : 0.8;
}

/** A name or a word of the path that is an edit or two away. */
function scoreAsSlip(part: string, path: string, name: number): number {
  const allowed = part.length < 4 ? 0 : part.length < 5 ? 1 : 2;
  const scoreOf = (word: string, worth: number): number => {
    const edits = Math.abs(word.length - part.length) > allowed ? Infinity : distance(part, word);
    return edits <= allowed ? worth - edits * 0.05 : 0;
  };
  if (allowed === 0) return 0;
  const last = path.slice(name);
  const whole = Math.max(scoreOf(last, 0.58), scoreOf(last.slice(0, last.lastIndexOf('.')), 0.56));
  if (whole > 0 || part.includes('.')) return whole;
  const among = (text: string, worth: number): number =>
    Math.max(...text.split(/[/_. -]/).map((word) => scoreOf(word, worth)));
  return among(last, 0.45) || among(path.slice(0, name), 0.3);
}

/** Its letters in order, as in an abbreviation: the closer together, the better. */
function scoreAsLetters(part: string, path: string, name: number): number {
  let at = path.length;
  let end = -1;
  for (let letter = part.length - 1; letter >= 0; letter--) {
    at = at === 0 ? -1 : path.lastIndexOf(part[letter]!, at - 1);
    if (at === -1) return 0;
    if (end === -1) end = at + 1;
  }
  const density = part.length / (end - at);
  return density < 0.25 ? 0 : density * (at >= name ? 0.55 : 0.4);
}
