import { isUtf8 } from 'node:buffer';
import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Entry, ZipFile } from 'yauzl';
import { notSupported, ScopeError, systemCode } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { abridge, formatBytes } from '../../base/text.ts';
import { damaged, hasPassword } from './shared/refusals.ts';

export interface ZipMember {
  /** As the archive has it, with `/` between names. It may start with `/` or hold `..`, so it is never a path on disk. */
  name: string;
  /** Unpacked, as the archive claims. */
  size: number;
  modified: Date;
  isFolder: boolean;
  isLink: boolean;
  isEncrypted: boolean;
  entry: Entry;
}

const [sizesFollowFlag, utf8Flag] = [0x8, 0x800];
const [stored, deflated] = [0, 8];

const endRecordOf = (bytes: Buffer): number => bytes.lastIndexOf('PK\x05\x06', -22, 'latin1');

/** A ZIP archive in memory. All that is read from one shares a limit, since members can overlap. */
export class ZipArchive {
  readonly #zip: ZipFile;
  #unpacked = 0;

  private constructor(
    readonly bytes: Buffer,
    zip: ZipFile,
    /** In the archive's order. Two may have the same name. */
    readonly members: readonly ZipMember[],
  ) {
    this.#zip = zip;
  }

  static async open(data: Uint8Array): Promise<ZipArchive> {
    const { default: yauzl } = await import('yauzl');
    const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
    try {
      // Downloads and mail leave stray bytes at the end, which other programs ignore.
      const end = endRecordOf(bytes);
      const whole = end === -1 ? bytes : bytes.subarray(0, end + 22 + bytes.readUInt16LE(end + 20));
      // Left to decode names, yauzl refuses a whole archive for one `..`.
      const zip = await yauzl.fromBufferPromise(whole, { decodeStrings: false, validateEntrySizes: false });
      if (zip.entryCount > limits.zipMembers)
        throw new ScopeError('limit_exceeded', `The archive has over ${limits.zipMembers} members. Split it first.`);
      const members: ZipMember[] = [];
      for await (const entry of zip.eachEntry()) {
        // macOS and Info-ZIP write UTF-8 without setting its flag.
        const flags = isUtf8(entry.fileNameRaw) ? utf8Flag : 0;
        const name = yauzl.getFileNameLowLevel(flags, entry.fileNameRaw, entry.extraFields, false);
        members.push({
          name,
          size: entry.uncompressedSize,
          modified: entry.getLastModDate(),
          isFolder: name.endsWith('/'),
          isLink: entry.externalFileAttributes >>> 28 === 0o12,
          isEncrypted: entry.isEncrypted(),
          entry,
        });
      }
      return new ZipArchive(bytes, zip, members);
    } catch (error) {
      if (error instanceof ScopeError) throw error;
      const { message } = error as Error;
      if (message.includes('encryption')) throw notSupported('The archive is encrypted. Ask the user to unpack it.');
      if (message.includes('multi-disk'))
        throw notSupported('The file is one piece of a split archive. Ask the user to unpack it.');
      throw damaged(message.startsWith('End of central') ? 'it is cut short, or is no ZIP archive' : message);
    }
  }

  /** A member's content, checked against its size and checksum. */
  async read({ name, size, isEncrypted, entry }: ZipMember): Promise<Buffer> {
    const member = JSON.stringify(abridge(name, 60));
    if (isEncrypted) throw hasPassword(member);
    if (entry.compressionMethod !== stored && entry.compressionMethod !== deflated)
      throw notSupported(
        `${member} is compressed by a method other than Deflate (number ${entry.compressionMethod}). Ask the user to unpack it.`,
      );
    this.#unpacked += size;
    if (this.#unpacked > limits.zipUnpackedBytes)
      throw new ScopeError(
        'limit_exceeded',
        `With ${member}, the file expands to ${formatBytes(this.#unpacked)}, and the limit is ${formatBytes(limits.zipUnpackedBytes)}. Ask the user for a smaller part of it.`,
      );
    let content: Buffer;
    try {
      const { fileDataStart } = await this.#zip.readLocalFileHeaderPromise(entry, { minimal: true });
      content = this.bytes.subarray(fileDataStart, fileDataStart + entry.compressedSize);
      if (entry.compressionMethod === deflated && content.length > 0)
        content = inflateRawSync(content, { maxOutputLength: size + 1, chunkSize: Math.max(64, size + 1) });
    } catch (error) {
      const isLarger = systemCode(error) === 'ERR_BUFFER_TOO_LARGE';
      throw damaged(isLarger ? `${member} expands past the size it claims` : `${member}: ${(error as Error).message}`);
    }
    if (content.length !== size) throw damaged(`${member} is not of the size it claims`);
    if (crc32(content) !== entry.crc32) throw damaged(`${member} fails its checksum`);
    return content;
  }

  /** The archive with new content in some members. Every other byte of it is kept, but for the offsets that move. */
  async replace(contents: ReadonlyMap<ZipMember, Buffer>): Promise<Buffer> {
    const { bytes, members } = this;
    const end = endRecordOf(bytes);
    const directoryStart = bytes.readUInt32LE(end + 16);
    const isZip64 = members.some(({ entry }) => entry.extraFields.some(({ id }) => id === 1));
    if (isZip64 || bytes.toString('latin1', end - 20, end - 16) === 'PK\x06\x07')
      throw notSupported('The file is packed as ZIP64, which cannot be edited. Ask the user to save it again first.');

    const directory = Buffer.from(bytes.subarray(directoryStart));
    let recordStart = 0;
    const records = members.map((member) => {
      const { fileNameLength, extraFieldLength, fileCommentLength, relativeOffsetOfLocalHeader: start } = member.entry;
      const record = directory.subarray(recordStart);
      recordStart += 46 + fileNameLength + extraFieldLength + fileCommentLength;
      return { member, record, start };
    });
    records.sort((a, b) => a.start - b.start);

    const pieces = [bytes.subarray(0, records[0]!.start)];
    let offset = pieces[0]!.length;
    for (const [index, { member, record, start }] of records.entries()) {
      let piece = bytes.subarray(start, records[index + 1]?.start ?? directoryStart);
      const content = contents.get(member);
      if (content) {
        const data = member.entry.compressionMethod === deflated ? deflateRawSync(content) : content;
        record.writeUInt16LE(member.entry.generalPurposeBitFlag & ~sizesFollowFlag, 8);
        record.writeUInt32LE(crc32(content), 16);
        record.writeUInt32LE(data.length, 20);
        record.writeUInt32LE(content.length, 24);
        const { fileDataStart } = await this.#zip.readLocalFileHeaderPromise(member.entry, { minimal: true });
        piece = Buffer.concat([bytes.subarray(start, fileDataStart), data]);
        // From the flags to the sizes, the local header has the same fields as the directory's record.
        record.copy(piece, 6, 8, 28);
      }
      record.writeUInt32LE(offset, 42);
      pieces.push(piece);
      offset += piece.length;
    }
    directory.writeUInt32LE(offset, end - directoryStart + 16);
    return Buffer.concat([...pieces, directory]);
  }
}
