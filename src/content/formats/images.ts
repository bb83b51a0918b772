import type { Format } from './format.ts';

/** A host fails the whole turn when the type does not fit the bytes, so the name does not count. */
function image(name: string, signature: RegExp): Format {
  const matches = (start: Buffer): boolean => signature.test(start.toString('latin1', 0, 12));
  return { name, kind: 'image', mimeType: `image/${name.toLowerCase()}`, matches };
}

/** The images that models can see. */
export const images = [
  image('PNG', /^\x89PNG\r\n/),
  image('JPEG', /^\xff\xd8\xff/),
  image('GIF', /^GIF8[79]a/),
  image('WebP', /^RIFF.{4}WEBP/s),
];
