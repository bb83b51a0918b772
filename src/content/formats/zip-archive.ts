import { isUtf8 } from 'node:buffer';
import { crc32, inflateRawSync } from 'node:zlib';
import type { Entry, ZipFile } from 'yauzl';
import { notSupported, ScopeError, systemCode } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { abridge, formatBytes } from '../../base/text.ts';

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

const utf8Flag = 0x800;
const [stored, deflated] = [0, 8];

const damaged = (cause: string): ScopeError =>
  notSupported(`The file is damaged (${abridge(cause, 120)}). Ask the user for another copy.`);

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
      // Left to decode names, yauzl refuses a whole archive for one `..`.
      const zip = await yauzl.fromBufferPromise(bytes, { decodeStrings: false, validateEntrySizes: false });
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
    if (isEncrypted) throw notSupported(`${member} is encrypted with a password. Ask the user for a copy without one.`);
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
}
