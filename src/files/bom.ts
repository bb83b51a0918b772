export interface Bom {
  encoding: 'utf-8' | 'utf-16le' | 'utf-16be' | 'utf-32le' | 'utf-32be';
  bytes: Buffer;
}

/** UTF-32LE stands before UTF-16LE, whose mark starts its own. */
const boms: readonly Bom[] = [
  { encoding: 'utf-8', bytes: Buffer.of(0xef, 0xbb, 0xbf) },
  { encoding: 'utf-32le', bytes: Buffer.of(0xff, 0xfe, 0, 0) },
  { encoding: 'utf-32be', bytes: Buffer.of(0, 0, 0xfe, 0xff) },
  { encoding: 'utf-16le', bytes: Buffer.of(0xff, 0xfe) },
  { encoding: 'utf-16be', bytes: Buffer.of(0xfe, 0xff) },
];

/** The byte order mark that a file starts with: the only sign of an encoding that scopefs acts on. */
export function bomOf(start: Uint8Array): Bom | undefined {
  const first = start[0] ?? 1;
  if (first !== 0 && first < 0xef) return undefined;
  return boms.find(({ bytes }) => bytes.every((byte, index) => start[index] === byte));
}
