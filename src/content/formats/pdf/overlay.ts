import { isRightToLeft } from './scripts.ts';
import type { Word } from './words.ts';

const mostWords = 200;

/**
 * Some programs draw a line in several passes, such as `54 5` and then its point. This gives the words of both, if
 * each character either fills a gap or repeats what is there. If characters collide, they are two texts.
 */
export function overlaid(first: readonly Word[], second: readonly Word[]): Word[] | undefined {
  const words = [...first, ...second];
  const { baseline, size } = words[0]!;
  const fits = (word: Word): boolean =>
    word.edges?.length === 2 * word.text.length &&
    Math.abs(word.baseline - baseline) < 0.1 * size &&
    !isRightToLeft(word.text);
  if (words.length > mostWords || !words.every(fits)) return undefined;
  const characters = words
    .flatMap((word) =>
      word.text.split('').map((text, at) => {
        const edges = word.edges!.slice(2 * at, 2 * at + 2);
        return { ...word, text, edges, left: edges[0]!, right: edges[1]!, source: word };
      }),
    )
    .sort((a, b) => a.left - b.left);

  const merged: Word[] = [];
  let last: (typeof characters)[number] | undefined;
  for (const character of characters) {
    const { source, ...word } = character;
    const narrower = last ? Math.min(last.right - last.left, word.right - word.left) : 0;
    if (last && last.source !== source && last.right - word.left > 0.5 * narrower) {
      if (last.text === word.text) continue;
      return undefined;
    }
    const open = merged.at(-1);
    if (open && word.left - open.right < 0.14 * size) {
      [open.text, open.right] = [open.text + word.text, Math.max(open.right, word.right)];
      open.edges!.push(word.left, word.right);
    } else merged.push({ ...word, followsSpace: true });
    last = character;
  }
  return merged;
}
