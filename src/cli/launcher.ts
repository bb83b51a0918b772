// The `scopefs` executable. It runs a bundle with V8's code cache, which saves a good part of the launch.
import path from 'node:path';
import { compileWithCache } from '../system/code-cache.ts';
import { isCommandName } from './command-names.ts';

type CommonJsModule = (require: NodeJS.Require, dirname: string) => void;

/** The build sets this to each bundle's name for one session. */
const warmedUp = process.env.SCOPEFS_WRITE_CODE_CACHE;
/** A host waits for the server, so that has a smaller bundle, without the other commands. */
const name = warmedUp ?? (process.argv.slice(2).some(isCommandName) ? 'main' : 'serve');
const script = compileWithCache(path.join(import.meta.dirname, name), warmedUp !== undefined);
(script.runInThisContext() as CommonJsModule)(require, import.meta.dirname);
