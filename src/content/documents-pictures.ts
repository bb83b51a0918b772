import { notSupported, ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import type { Pixels } from './formats/format.ts';

/** A picture that any host takes. */
export interface Encoded {
  bytes: Uint8Array;
  mimeType: string;
  width: number;
  height: number;
}

export interface Picture {
  /** As it is stored, once it is upright. */
  width: number;
  height: number;
  taken?: string;
  /** Absent if the file can be sent as it is. */
  copy?: Encoded;
}

/** Decodes a picture, even one that fits: a host fails the whole turn for a damaged one. */
export async function preparePicture(data: Uint8Array, name: string, mostBytes: number): Promise<Picture> {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  const [{ imageSize }, { PhotonImage }] = [await import('image-size'), await import('@silvia-odwyer/photon-node')];
  const { width, height } = imageSize(bytes);
  if (width * height > limits.decodedPixels)
    throw new ScopeError(
      'limit_exceeded',
      `The picture has ${width}×${height} pixels, and the limit is ${limits.decodedPixels / 1e6} million. Ask the user for a smaller copy.`,
    );
  // The decoder would fill in the rest with grey.
  if (name === 'JPEG' && !hasEnd(bytes))
    throw notSupported(
      `This JPEG of ${width}×${height} pixels is damaged: it is cut short. Ask the user for another copy.`,
    );
  const { orientation, taken } = await exifOf(bytes);
  const image = PhotonImage.new_from_byteslice(bytes);
  try {
    const facts = orientation > 4 ? { width: height, height: width, taken } : { width, height, taken };
    if (orientation === 1 && bytes.length <= mostBytes && Math.max(width, height) <= limits.pictureSide) return facts;
    const pixels = { data: image.get_raw_pixels(), width: image.get_width(), height: image.get_height() };
    const scale = Math.min(
      1,
      Math.sqrt(limits.scaledPixels / (width * height)),
      limits.pictureSide / Math.max(width, height),
    );
    return { ...facts, copy: await encode(resampled(pixels, scale, orientation), mostBytes, name !== 'JPEG') };
  } finally {
    image.free();
  }
}

/** Whether the end marker follows the picture's first scan. A thumbnail inside an earlier segment has its own. */
function hasEnd(jpeg: Buffer): boolean {
  let at = 2;
  while (at + 4 <= jpeg.length && jpeg[at] === 0xff && jpeg[at + 1] !== 0xda)
    at += jpeg[at + 1] === 0xff ? 1 : 2 + jpeg.readUInt16BE(at + 2);
  return jpeg.includes('\xff\xd9', at, 'latin1');
}

async function exifOf(bytes: Buffer): Promise<{ orientation: number; taken?: string }> {
  // The mark of JPEG, PNG or WebP, and then the byte order of TIFF.
  const found = /(?:Exif\0\0|eXIf|EXIF[^]{4})(?=II\*\0|MM\0\*)/.exec(bytes.toString('latin1'));
  if (!found) return { orientation: 1 };
  const { default: readExif } = await import('exif-reader');
  try {
    const { Image, Photo } = readExif(bytes.subarray(found.index + found[0].length));
    const orientation = [2, 3, 4, 5, 6, 7, 8].find((each) => each === Image?.Orientation) ?? 1;
    // The camera's clock is given as if it were UTC.
    const time = Photo?.DateTimeOriginal;
    if (!(time instanceof Date && time.getUTCFullYear() > 1900)) return { orientation };
    const zone = /^[+-]\d\d:\d\d$/.exec(Photo!.OffsetTimeOriginal ?? '')?.[0] ?? '';
    return { orientation, taken: time.toISOString().slice(0, 19).replace('T', ' ') + zone };
  } catch {
    return { orientation: 1 };
  }
}

/** Makes it smaller until it fits. Text and line drawings are sharper as PNG, and often no larger. */
export async function encode(pixels: Pixels, mostBytes: number, triesPng: boolean): Promise<Encoded> {
  const { PhotonImage } = await import('@silvia-odwyer/photon-node');
  for (let now = pixels, scale = 1; ; now = resampled(pixels, scale, 1)) {
    const { data, width, height } = now;
    const image = new PhotonImage(data, width, height);
    const png = triesPng && now === pixels ? image.get_bytes() : undefined;
    const bytes = png && png.length <= mostBytes ? png : image.get_bytes_jpeg(80);
    image.free();
    if (bytes.length <= mostBytes || width * height === 1)
      return { bytes, mimeType: bytes === png ? 'image/png' : 'image/jpeg', width, height };
    scale *= 0.93 * Math.sqrt(mostBytes / bytes.length);
  }
}

/**
 * Scales down by averaging, turns by an EXIF orientation and fills in what is transparent, in one pass. The library has
 * only the first, and needs three times the memory for it.
 */
function resampled({ data, width, height }: Pixels, scale: number, orientation: number): Pixels {
  const [across, down] = [Math.max(1, Math.floor(width * scale)), Math.max(1, Math.floor(height * scale))];
  const [flipsX, flipsY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const isTurned = orientation > 4;
  const ground = groundFor(data);
  const result = new Uint8Array(across * down * 4).fill(255);
  for (let y = 0; y < down; y++) {
    const top = Math.floor((y * height) / down);
    const bottom = Math.floor(((y + 1) * height) / down);
    for (let x = 0; x < across; x++) {
      const left = Math.floor((x * width) / across);
      const right = Math.floor(((x + 1) * width) / across);
      let red = 0;
      let green = 0;
      let blue = 0;
      for (let row = top; row < bottom; row++) {
        for (let at = (row * width + left) * 4, end = (row * width + right) * 4; at < end; at += 4) {
          const alpha = data[at + 3]!;
          const behind = ground * (255 - alpha);
          red += data[at]! * alpha + behind;
          green += data[at + 1]! * alpha + behind;
          blue += data[at + 2]! * alpha + behind;
        }
      }
      const weight = (right - left) * (bottom - top) * 255;
      const column = flipsX ? across - 1 - x : x;
      const line = flipsY ? down - 1 - y : y;
      const to = (isTurned ? column * down + line : line * across + column) * 4;
      result[to] = red / weight;
      result[to + 1] = green / weight;
      result[to + 2] = blue / weight;
    }
  }
  return { data: result, width: isTurned ? down : across, height: isTurned ? across : down };
}

/** White, unless all that is drawn is nearly white too. */
function groundFor(data: Uint8Array): number {
  for (let at = 0; at < data.length; at += 4)
    if (data[at + 3]! > 127 && Math.min(data[at]!, data[at + 1]!, data[at + 2]!) < 200) return 255;
  return 64;
}
