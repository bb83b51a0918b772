// The `scopefs` executable. It runs the bundle with V8's code cache, which saves a good part of the launch.
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';

type CommonJsModule = (require: NodeJS.Require, dirname: string) => void;

const bundle = path.join(import.meta.dirname, 'main.cjs');
const cache = path.join(import.meta.dirname, `main-${process.version}-${process.platform}-${process.arch}.cache`);

function readCache(): Buffer | undefined {
  try {
    return readFileSync(cache);
  } catch {
    // The package was built by another Node.
    return undefined;
  }
}

const script = new Script(readFileSync(bundle, 'utf8'), { filename: bundle, cachedData: readCache() });
// The build sets this for one run, so that the cache holds the functions that a session really calls.
if (process.env.SCOPEFS_WRITE_CODE_CACHE) process.on('exit', () => writeFileSync(cache, script.createCachedData()));
(script.runInThisContext() as CommonJsModule)(require, import.meta.dirname);
