import path from 'node:path';
import { limits } from '../../base/limits.ts';
import { childOf } from '../../base/paths.ts';
import { childrenOf } from '../../guard/visibility.ts';
import { bytesIn } from '../../system/files.ts';

/** Files that hold the ids of objects, but no path and no content. */
const lookupTable =
  /^(pack\/(.+\.(idx|rev|bitmap|keep|promisor|mtimes)|multi-pack-index)|info\/(packs|commit-graph|commit-graphs\/.+))$/;

const indexHeader = Buffer.from('ff744f6300000002', 'hex');
/** After the header come 256 running counts, of which the last is the total. */
const idsStart = indexHeader.length + 256 * 4;

/** Tells which files of an object store hold nothing but objects that a client may read. */
export class ObjectFiles {
  readonly #openPacks = new Set<string>();

  /** An object that is readable once stays so. */
  constructor(
    private readonly store: string,
    private readonly isReadable: (id: string) => boolean,
  ) {}

  /** All the others. Nothing if they are too many to hide, or if git would need one of them. */
  toHide(format: string): string[] | undefined {
    const hidden: string[] = [];
    const folders = [''];
    for (const folder of folders) {
      const entries = childrenOf(path.resolve(this.store, folder));
      const names = new Set(entries.map(({ name }) => name));
      for (const { name, type } of entries) {
        const relative = folder + name;
        const pack = /^pack\/(pack-\w+|loose-\w+)\.pack$/.exec(relative)?.[1];
        if (type === 'directory') folders.push(`${relative}/`);
        else if (type !== 'file') return undefined;
        // A pack with `.mtimes` is where git puts what no ref leads to.
        else if (pack && names.has(`${pack}.idx`) && !names.has(`${pack}.mtimes`)) {
          if (!this.#isOpenPack(pack, format)) return undefined;
        } else if (!lookupTable.test(relative) && !this.isReadable(relative.replace('/', '')))
          hidden.push(childOf(this.store, relative));
      }
    }
    return hidden.length > limits.maskedObjects ? undefined : hidden;
  }

  #isOpenPack(name: string, format: string): boolean {
    if (this.#openPacks.has(name)) return true;
    const index = bytesIn(path.join(this.store, 'pack', `${name}.idx`));
    if (!index?.subarray(0, indexHeader.length).equals(indexHeader)) return false;
    const idBytes = format === 'sha256' ? 32 : 20;
    const end = idsStart + index.readUInt32BE(idsStart - 4) * idBytes;
    for (let at = idsStart; at < end; at += idBytes)
      if (!this.isReadable(index.toString('hex', at, at + idBytes))) return false;
    this.#openPacks.add(name);
    return true;
  }
}
