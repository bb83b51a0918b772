import path from 'node:path';

/** The folders above an absolute path, the nearest first. */
export function ancestorsOf(absolute: string): string[] {
  const folders: string[] = [];
  for (let folder = absolute; folder !== path.dirname(folder); ) folders.push((folder = path.dirname(folder)));
  return folders;
}

/** Absolute paths, for asking which of them another one is, holds or lies in. */
export class NestedPaths {
  readonly #paths = new Set<string>();
  /** For each folder above a path, one that it holds. */
  readonly #above = new Map<string, string>();

  constructor(paths: Iterable<string> = []) {
    for (const each of paths) this.add(each);
  }

  add(absolute: string): void {
    this.#paths.add(absolute);
    for (const folder of ancestorsOf(absolute)) this.#above.set(folder, absolute);
  }

  /** One that is this path, or a folder above it. */
  covering(absolute: string): string | undefined {
    return this.#paths.has(absolute) ? absolute : ancestorsOf(absolute).find((folder) => this.#paths.has(folder));
  }

  overlapping(absolute: string): string | undefined {
    return this.covering(absolute) ?? this.#above.get(absolute);
  }
}
