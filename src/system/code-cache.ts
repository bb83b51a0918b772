// It is loaded before any cache is, so it imports as little as it can.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { machineName } from './installation.ts';

/** Compiles `STEM.cjs` with V8's code cache. With `saves`, the cache is written at exit, with the functions that were called. */
export function compileWithCache(stem: string, saves: boolean): Script {
  const [filename, cache] = [`${stem}.cjs`, `${stem}-${process.version}-${machineName}.cache`];
  // It is missing if another Node built the package.
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
  if (saves) process.on('exit', () => writeFileSync(cache, script.createCachedData()));
  return script;
}
