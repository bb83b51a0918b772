import path from 'node:path';
import manifest from '../../package.json' with { type: 'json' };

export const version: string = manifest.version;

export const machineName = `${process.platform}-${process.arch}`;

/** A file of the built package: `scopefs.cjs`, or `NAME.worker.cjs` for a `NAME.worker.ts`. */
export function builtFile(name: string): string {
  return path.join(import.meta.dirname, name);
}

/** The files and folders that scopefs runs from, wherever npm has put the packages that it loads. */
export function ownFiles(): string[] {
  const packageFolder = path.dirname(import.meta.dirname);
  const addons = ['', '-gnu', '-musl'].map((libc) => `@napi-rs/xattr-${machineName}${libc}`);
  const packages = [...Object.keys(manifest.dependencies), `@vscode/ripgrep-${machineName}`, ...addons].flatMap(
    (name) => [
      path.join(packageFolder, 'node_modules', name),
      // Beside a clone lie the user's other projects.
      ...(path.basename(path.dirname(packageFolder)) === 'node_modules' ? [path.join(packageFolder, '..', name)] : []),
    ],
  );
  return [import.meta.dirname, path.join(packageFolder, 'package.json'), process.execPath, ...packages];
}
