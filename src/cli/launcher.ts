// The `scopefs` executable. It runs the bundle with V8's code cache, which saves a good part of the launch.
import path from 'node:path';
import { Script } from 'node:vm';
import { FileHandle } from '../system/file-handle.ts';
import { bytesIn } from '../system/files.ts';
import { machineName } from '../system/installation.ts';
import { isCommandName } from './command-names.ts';

type CommonJsModule = (require: NodeJS.Require, dirname: string) => void;

/** A host waits for the server, so that has a smaller bundle, without the other commands. */
const name = process.env.SCOPEFS_WRITE_CODE_CACHE ?? (process.argv.slice(2).some(isCommandName) ? 'main' : 'serve');
const bundle = path.join(import.meta.dirname, `${name}.cjs`);
// It is missing if another Node built the package.
const cache = path.join(import.meta.dirname, `${name}-${process.version}-${machineName}.cache`);

const script = new Script(bytesIn(bundle)!.toString('latin1'), { filename: bundle, cachedData: bytesIn(cache) });
// The build sets this to each bundle's name for one run, so that the cache holds the functions that a session really calls.
if (process.env.SCOPEFS_WRITE_CODE_CACHE)
  process.on('exit', () => FileHandle.open(cache, 'w').write(script.createCachedData()));
(script.runInThisContext() as CommonJsModule)(require, import.meta.dirname);
