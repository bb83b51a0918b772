// `lstat`, `stat` and `fstat`, with an `ino` and a `dev` that can be compared.
// The launcher holds this file, and an old Node must parse that: hence no bigint literals.
import { fstatSync, lstatSync, statSync, Stats, type BigIntStats } from 'node:fs';
import { platform } from './platform.ts';

const optional = { throwIfNoEntry: false } as const;
const exactly = { throwIfNoEntry: false, bigint: true } as const;

/** A link is not followed. Nothing, if the path does not exist. */
export function lstat(file: string): Stats | undefined {
  const stats = platform.isWindows ? 'inexact' : checked(lstatSync(file, optional));
  return stats === 'inexact' ? narrowed(lstatSync(file, exactly)) : stats;
}

export function stat(file: string): Stats | undefined {
  const stats = platform.isWindows ? 'inexact' : checked(statSync(file, optional));
  return stats === 'inexact' ? narrowed(statSync(file, exactly)) : stats;
}

export function fstat(fd: number): Stats {
  const stats = platform.isWindows ? 'inexact' : checked(fstatSync(fd));
  return (stats === 'inexact' ? narrowed(fstatSync(fd, { bigint: true })) : stats)!;
}

/** A number holds 53 bits, so larger inode numbers of neighbouring files round to the same. On NTFS many are that large. */
function checked(stats: Stats | undefined): Stats | 'inexact' | undefined {
  return !stats || Number.isSafeInteger(stats.ino) ? stats : 'inexact';
}

/** NTFS and overlayfs use the top 16 bits and the lowest 32 or so, which all fit. The sign sets the result apart. */
function packed(ino: bigint): number {
  if (Number.isSafeInteger(Number(ino))) return Number(ino);
  return -Number((BigInt.asUintN(16, ino >> BigInt(48)) << BigInt(37)) ^ BigInt.asUintN(48, ino));
}

/** As Node works it out, so that a time is the same by either way. */
function toMs(nanoseconds: bigint): number {
  const second = BigInt(1e9);
  return Number(nanoseconds / second) * 1000 + Number(nanoseconds % second) / 1e6;
}

/** Windows gives no change time for a file on FAT, but a fixed whole second long ago. Its write time must then do. */
function changeTimeOf({ ctimeNs, mtimeNs }: BigIntStats): number {
  const isMissing = platform.isWindows && ctimeNs < mtimeNs && toMs(ctimeNs) % 1000 === 0;
  return toMs(isMissing ? mtimeNs : ctimeNs);
}

function narrowed(exact: BigIntStats | undefined): Stats | undefined {
  if (!exact) return undefined;
  return Object.assign(Object.create(Stats.prototype) as Stats, {
    // Some releases of libuv give a volume's long serial number by path, and its short one by descriptor.
    dev: Number(platform.isWindows ? BigInt.asUintN(32, exact.dev) : exact.dev),
    ino: packed(exact.ino),
    mode: Number(exact.mode),
    nlink: Number(exact.nlink),
    uid: Number(exact.uid),
    gid: Number(exact.gid),
    size: Number(exact.size),
    blocks: Number(exact.blocks),
    mtime: exact.mtime,
    mtimeMs: toMs(exact.mtimeNs),
    ctimeMs: changeTimeOf(exact),
    birthtimeMs: toMs(exact.birthtimeNs),
  });
}

type Identity = Pick<Stats, 'dev' | 'ino'>;

/** On Windows 11, Node 22.12 to 22.16, 24.0 and 24.1 may know no device for a path. */
export function isSameFile(a: Identity, b: Identity): boolean {
  return a.ino === b.ino && (a.dev === b.dev || (platform.isWindows && (a.dev === 0 || b.dev === 0)));
}
