import type { Sandbox } from './sandbox.ts';

/**
 * The environment of a server in which `action` runs around each call of one function of node:fs, as another program
 * could at that very moment. `action` is source text, and sees `fs` (not hooked), `args`, and `call()` for the call itself.
 */
export function aroundCall(box: Sandbox, name: string, action: string) {
  const source = `const hooked = require('fs'), fs = { ...hooked }, state = {};
    hooked.${name} = (...args) => { const call = () => fs.${name}(...args); ${action} };`;
  box.write({ '../preload.cjs': source });
  return { NODE_OPTIONS: `--require ${JSON.stringify(box.path('../preload.cjs'))}` };
}
