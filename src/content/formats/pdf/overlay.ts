import { isRightToLeft } from './scripts.ts';
import { Word } from './words.ts';

const mostWords = 200;

/**
 * Some programs draw a line in several passes, such as `54 5` and then its point. This gives the words of both, if
 * each character either fills a gap or repeats what is there. If characters collide, they are two texts.
 */
export function overlaid(first: readonly Word[], second: readonly Word[]): Word[] | undefined {
  const words = [...first, ...second];
  const { baseline, size } = words[0]!;
  const fits = (word: Word): boolean =>
    !word.isField &&
    word.edges.length === 2 * word.text.length &&
    Math.abs(word.baseline - baseline) < 0.1 * size &&
    !isRightToLeft(word.text);
  if (words.length > mostWords || !words.every(fits)) return undefined;
  const characters = words
    .flatMap((source) =>
      source.text
        .split('')
        .map((text, at) => ({ text, left: source.edges[2 * at]!, right: source.edges[2 * at + 1]!, source })),
    )
    .sort((a, b) => a.left - b.left);

  const merged: Word[] = [];
  let last: (typeof characters)[number] | undefined;
  for (const character of characters) {
    const { text, left, right, source } = character;
    const narrower = last ? Math.min(last.right - last.left, right - left) : 0;
    if (last && last.source !== source && last.right - left > 0.5 * narrower) {
      if (last.text === text) continue;
      return undefined;
    }
    const open = merged.at(-1);
    if (open && left - open.right < 0.14 * size) {
      [open.text, open.right] = [open.text + text, Math.max(open.right, right)];
      open.edges.push(left, right);
    } else {
      const word = new Word(text, source.angle, left, right, source.baseline, source.size);
      word.followsSpace = true;
      merged.push(word);
    }
    last = character;
  }
  return merged;
}
