import { formatBytes } from '../../base/text.ts';
import type { Format, Page } from './format.ts';
import type { ZipArchive, ZipMember } from './zip-archive.ts';

export const zip: Format = {
  name: 'ZIP',
  kind: 'document',
  extensions: ['.zip'],
  matches: (start) => ['PK\x03\x04', 'PK\x05\x06'].includes(start.toString('latin1', 0, 4)),
  pages,
  async unpack(bytes, name) {
    const archive = await open(bytes);
    const member = filesOf(archive).get(name.normalize())?.at(-1);
    return member && archive.read(member);
  },
};

const open = async (bytes: Uint8Array): Promise<ZipArchive> =>
  (await import('./zip-archive.ts')).ZipArchive.open(bytes);

/** By the path at which each would be unpacked, which cannot leave the archive. */
function filesOf({ members }: ZipArchive): Map<string, ZipMember[]> {
  const files = new Map<string, ZipMember[]>();
  for (const member of members) {
    const names = member.name.normalize().split(/[/\\]/);
    const path = names.filter((name) => !/^\.{0,2}$/.test(name)).join('/');
    if (!member.isFolder && path !== '' && !files.get(path)?.push(member)) files.set(path, [member]);
  }
  return files;
}

async function* pages(bytes: Uint8Array): AsyncGenerator<Page> {
  const files = filesOf(await open(bytes));
  const lines = [...files].map(([path, namesakes]) => {
    const { size, modified, isLink, isEncrypted } = namesakes.at(-1)!;
    const day = [modified.getFullYear(), modified.getMonth() + 1, modified.getDate()];
    const facts = [
      formatBytes(size),
      day.map((part) => String(part).padStart(2, '0')).join('-'),
      isLink && 'link',
      isEncrypted && 'encrypted',
      namesakes.length > 1 && `the last of ${namesakes.length} by this name`,
    ];
    const shown = /[\p{Cc}"]/u.test(path) ? JSON.stringify(path).replace(/\p{Cc}/gu, '\ufffd') : path;
    return `${shown} (${facts.filter(Boolean).join('; ')})\n`;
  });
  yield { text: lines.join(''), members: [...files.keys()] };
}
