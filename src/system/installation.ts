import path from 'node:path';
import manifest from '../../package.json' with { type: 'json' };

export const version: string = manifest.version;

export const machineName = `${process.platform}-${process.arch}`;

/** A file of the built package: `scopefs.cjs`, or `NAME.worker.cjs` for a `NAME.worker.ts`. */
export function builtFile(name: string): string {
  return path.join(import.meta.dirname, name);
}

/** The files and folders that scopefs runs from, wherever npm has put ripgrep. */
export function ownFiles(): string[] {
  const packageFolder = path.dirname(import.meta.dirname);
  const ripgrep = ['ripgrep', `ripgrep-${machineName}`].flatMap((name) => [
    path.join(packageFolder, 'node_modules', '@vscode', name),
    path.join(packageFolder, '..', '@vscode', name),
  ]);
  return [import.meta.dirname, path.join(packageFolder, 'package.json'), process.execPath, ...ripgrep];
}
