import path from 'node:path';
import { ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { createDocuments } from '../../content/documents.ts';
import { formatOf } from '../../content/formats/index.ts';
import { inMemory, type ByteSource } from '../../content/lines.ts';
import type { Readable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { memberRefusal, secretRefusal, type ArchivePath } from '../members.ts';
import type { OpenFile, ReadRequest } from './reading.ts';

/** Each way to cut a path after a name that ends in `.zip`. */
function cutsOf(whole: string): [archive: string, member: string][] {
  return Array.from(whole.matchAll(/\.zip(?=[/\\].)/gis), ({ index }) => [
    whole.slice(0, index + 4),
    whole.slice(index + 5).replaceAll(path.sep, '/'),
  ]);
}

/** Opens a path that leads into an archive. If it leads into none that the client may read, nothing tells it so. */
export async function openMember(guard: Guard, target: Readable, request: ReadRequest): Promise<OpenFile | undefined> {
  const cut = cutsOf(target.path).find(([name]) => guard.probe((silent) => silent.readable(name).stat()?.isFile()));
  if (!cut) return undefined;
  const [outermost, member] = [guard.readable(cut[0]), cut[1]];
  const documents = request.runtime.service(createDocuments);

  const find = async (source: ByteSource, archive: ArchivePath, name: string, depth: number): Promise<Buffer> => {
    const format = formatOf(archive, source.read(0, limits.sniffedBytes));
    if (!format.unpack) throw guard.notFound(target);
    // Judged before the archive is looked into, so that a refusal tells nothing of what it holds.
    const refusal = memberRefusal(guard.policy, archive, name);
    if (refusal) throw guard.deny('read', target.path, refusal);
    const bytes = await documents.member(source, format, name, request.signal);
    if (bytes) return bytes;
    for (const [inner, rest] of depth < limits.nestedArchives ? cutsOf(name).slice(0, limits.nestedArchives) : []) {
      const nested =
        !memberRefusal(guard.policy, archive, inner) && (await documents.member(source, format, inner, request.signal));
      const names = { path: path.join(archive.path, inner), real: path.join(archive.real, inner) };
      if (nested) return find(inMemory(nested), names, rest, depth + 1);
    }
    const shown = guard.show(archive.path);
    throw new ScopeError(
      'file_not_found',
      `${guard.show(target.path)} is no file in the archive. Read ${shown} for its list.`,
    );
  };

  const file = guard.open(outermost);
  try {
    const { stats } = file;
    const bytes = await find(file, outermost, member, 1);
    const refusal = secretRefusal(guard.policy, target, bytes);
    if (refusal) throw guard.deny('read', target.path, refusal);
    const statsAfter = file.statNow();
    return { ...inMemory(bytes), stats, statNow: () => statsAfter, member, close() {} };
  } finally {
    file.close();
  }
}
