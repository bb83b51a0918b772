import type { Sandbox } from './sandbox.ts';

/** The environment of a server that first runs this CommonJS source, in each of its threads. */
export function preloading(box: Sandbox, source: string, name = 'preload') {
  box.write({ [`../${name}.cjs`]: source });
  return { NODE_OPTIONS: `--require ${JSON.stringify(box.path(`../${name}.cjs`))}` };
}

/**
 * The environment of a server in which `action` runs around each call of one function of node:fs, as another program
 * could at that very moment. `action` is source text, and sees `fs` (not hooked), `args`, and `call()` for the call itself.
 */
export function aroundCall(box: Sandbox, name: string, action: string) {
  const source = `const hooked = require('fs'), fs = { ...hooked }, state = {};
    hooked.${name} = (...args) => { const call = () => fs.${name}(...args); ${action} };`;
  return preloading(box, source);
}

/** The environment of a server that notes each fast path that it takes, and the way to read those. */
export function tracingFastPaths(box: Sandbox) {
  const log = JSON.stringify(box.path('../fast-paths'));
  box.write({ '../fast-paths': '' });
  const env = preloading(
    box,
    `require('diagnostics_channel').subscribe('scopefs:fast-path', (name) => require('fs').appendFileSync(${log}, name + ' '));`,
    'trace',
  );
  return { env, taken: () => box.read('../fast-paths').split(' ').filter(Boolean) };
}
