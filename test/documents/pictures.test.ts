import { randomFillSync } from 'node:crypto';
import { inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { pngOf } from '../support/documents.ts';
import { Sandbox } from '../support/sandbox.ts';

const imageIn = ({ result }: any) => Buffer.from(result.content[1].data, 'base64');
const sizeOf = (png: Buffer) => [png.readUInt32BE(16), png.readUInt32BE(20)];

/** Big-endian TIFF with an orientation, and the time of taking in a directory of its own. */
const exif = (orientation: number) =>
  Buffer.concat([
    Buffer.from(
      `4d4d002a00000008 0002 0112000300000001000${orientation}0000 876900040000000100000026 00000000 0001 900300020000001400000038 00000000`.replaceAll(
        ' ',
        '',
      ),
      'hex',
    ),
    Buffer.from('2021:07:09 18:30:05\0'),
  ]);

/** The red of each pixel of an RGBA PNG with one data chunk, by the PNG specification's filters. */
function redsOf(png: Buffer) {
  const [width, height] = sizeOf(png) as [number, number];
  const data = inflateSync(png.subarray(png.indexOf('IDAT') + 4));
  const rows: number[][] = [];
  for (let y = 0; y < height; y++) {
    const [start, row] = [y * (1 + 4 * width), (rows[y] = [] as number[])];
    for (let x = 0; x < width; x++) {
      const [a, b, c] = [row[x - 1] ?? 0, rows[y - 1]?.[x] ?? 0, rows[y - 1]?.[x - 1] ?? 0];
      const paeth = [a, b, c].toSorted((p, q) => Math.abs(a + b - c - p) - Math.abs(a + b - c - q))[0]!;
      row.push((data[start + 1 + 4 * x]! + [0, a, b, (a + b) >> 1, paeth][data[start]!]!) & 255);
    }
  }
  return rows.map((row) => row.join('')).join(' ');
}

test('turns a picture upright, in each of the eight orientations, and gives its size and date', async () => {
  const upright = ['123 456', '321 654', '654 321', '456 123', '14 25 36', '41 52 63', '63 52 41', '36 25 14'];
  const fill = (row: Buffer, y: number) => [0, 1, 2].map((x) => (row[3 * x] = 3 * y + x + 1));
  const files = upright.map((_, at) => [`${at + 1}.png`, pngOf(3, 2, fill, exif(at + 1))] as const);
  const client = await connect(new Sandbox(Object.fromEntries(files)));
  expect(imageIn(await client.ok('read', { path: '1.png' }))).toEqual(files[0]![1]);
  for (let at = 1; at < 8; at++)
    expect(redsOf(imageIn(await client.ok('read', { path: `${at + 1}.png` })))).toBe(upright[at]);
  expect((await client.ok('read', { path: '6.png' })).data.note).toBe('2×3 pixels, taken 2021-07-09 18:30:05.');
});

test('keeps each reply under 1 MB and 8,000 pixels, and shows every picture in the end', async () => {
  const noise = pngOf(700, 700, (row) => randomFillSync(row));
  const paths = ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => `${name}.png`);
  const client = await connect(
    new Sandbox({ 'tall.png': pngOf(30, 9000, () => {}), ...Object.fromEntries(paths.map((path) => [path, noise])) }),
  );
  const tall = await client.ok('read', { path: 'tall.png' });
  expect([sizeOf(imageIn(tall)), tall.data.note]).toEqual([[26, 8000], '30×9000 pixels, shown at 26×8000.']);
  let shown = 0;
  for (let args: object | undefined = { paths }; args;) {
    const { result, data }: any = await client.ok('read', args);
    expect(JSON.stringify(result).length).toBeLessThan(1e6);
    shown += result.content.length - 1;
    args = data.next_cursor && { cursor: data.next_cursor };
  }
  expect(shown).toBe(6);
});

test('describes a damaged or enormous picture, and does not send it', async () => {
  const whole = pngOf(700, 700, (row) => randomFillSync(row));
  const enormous = pngOf(1, 1, () => {});
  enormous.write('\0\x01\0\0\0\x01\0\0', 16, 'latin1');
  const box = new Sandbox({ 'whole.png': whole, 'cut.png': whole.subarray(0, 5000), 'enormous.png': enormous });
  const client = await connect(box);
  const jpeg = imageIn(await client.ok('read', { path: 'whole.png' }));
  box.write({ 'cut.jpg': jpeg.subarray(0, jpeg.length / 2), 'whole.jpg': jpeg });
  for (const [path, cause] of Object.entries({
    'cut.png': 'damaged',
    'cut.jpg': 'cut short',
    'enormous.png': '65536×65536',
  })) {
    const { result, text } = await client.ok('read', { path });
    expect([result.content.length, text]).toEqual([1, expect.stringContaining(cause)]);
  }
  expect(imageIn(await client.ok('read', { path: 'whole.jpg' })).equals(jpeg)).toBe(true);
});
