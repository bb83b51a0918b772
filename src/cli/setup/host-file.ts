import { isUtf8 } from 'node:buffer';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { toScopeError, unlessMissing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { namesInFolder, readBytes, remove, replaceFile } from '../../system/files.ts';
import { realPath } from '../../system/real-path.ts';
import { chosenStateFolder, ensureStateFolder } from '../../system/state-folder.ts';
import { UneditableConfig, type ServerEntry } from './formats.ts';
import type { Host } from './hosts.ts';

/** A host's configuration, as it was when it was read. */
export class HostFile {
  readonly path: string;
  readonly servers: Map<string, ServerEntry>;
  readonly #bom: string;
  readonly #text: string;

  constructor(private readonly host: Host) {
    this.path = host.file();
    const bytes = this.#naming(() => unlessMissing(() => readBytes(this.path))) ?? Buffer.alloc(0);
    if (!isUtf8(bytes)) throw new UneditableConfig('it is not UTF-8');
    this.#bom = bytes.toString().startsWith('\uFEFF') ? '\uFEFF' : '';
    this.#text = bytes.toString().slice(this.#bom.length);
    this.servers = host.format.read(this.#text);
  }

  has(entry: ServerEntry): boolean {
    return this.host.format.write(this.#text, entry) === this.#text;
  }

  /** Replaces the file whole or not at all. A link stays a link, and the mode stays. Gives the backup, if there was a file. */
  save(entry: ServerEntry): string | undefined {
    const text = this.host.format.write(this.#text, entry);
    // Of two equal keys the first is edited, and the host reads the last.
    const saved = this.host.format.read(text).get('scopefs');
    if (!isDeepStrictEqual([saved?.command, saved?.args], [entry.command, entry.args]))
      throw new UneditableConfig('a key stands twice, and the host would not read the entry');
    const backup = this.#text === '' ? undefined : this.#backUp();
    this.#naming(() => replaceFile(realPath(this.path), this.#bom + text));
    return backup;
  }

  /** The file may hold tokens. Beside it, a copy would lose the protection of its name; the state folder is closed. */
  #backUp(): string {
    const folder = ensureStateFolder(chosenStateFolder(), 'backups', this.host.title.toLowerCase().replace(' ', '-'));
    const backup = path.join(folder, `${new Date().toISOString().replaceAll(':', '')}-${path.basename(this.path)}`);
    replaceFile(backup, this.#bom + this.#text);
    for (const name of namesInFolder(folder).slice(0, -limits.hostBackups)) remove(path.join(folder, name));
    return backup;
  }

  #naming<Result>(action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      throw toScopeError(error, this.path);
    }
  }
}
