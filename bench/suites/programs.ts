import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { race, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { peerPath, scratchFolder, startScopefs } from '../support/servers.ts';

const runFile = promisify(execFile);
const call = { command: 'true' };

function smallRepository() {
  const root = scratchFolder();
  for (let n = 0; n < 100; n++) {
    fs.mkdirSync(path.join(root, `src/${n % 10}`), { recursive: true });
    fs.writeFileSync(path.join(root, `src/${n % 10}/${n}.ts`), `export const value = ${n};\n`);
  }
  const git = (...args: string[]) => execFileSync('git', args, { cwd: root });
  git('init', '-q');
  git('add', '-A');
  git('-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', 'commit', '-qm', 'First');
  return root;
}

/** sandbox-runtime is called in this process, once it has started, and keeps nothing for undo. It needs socat and rg. */
export async function run(tree: string) {
  const root = smallRepository();
  const { SandboxManager: peer } = await import(pathToFileURL(peerPath('@anthropic-ai/sandbox-runtime')).href);
  const { rgPath } = await import('@vscode/ripgrep');
  const folder = process.cwd();
  process.chdir(root);
  await peer.initialize({
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [root], denyWrite: [] },
    ripgrep: { command: rgPath },
  });
  const small = await startScopefs(root, '--exec', 'true');
  const times = await race(41, {
    ours: () => small.call('execute', call),
    async theirs() {
      await runFile('/bin/sh', ['-c', await peer.wrapWithSandbox('true')]);
      peer.cleanupAfterCommand();
    },
  });
  await Promise.all([small.close(), peer.reset()]);
  process.chdir(folder);
  report({
    measure: 'confined, undoable `true` in 100 files',
    ours: times.ours,
    peer: { name: 'sandbox-runtime', value: times.theirs },
    atMost: 2 / 3,
  });

  const large = await startScopefs(tree, '--exec', 'true');
  report({ measure: 'the first such run in the tree', ours: await time(() => large.call('execute', call)) });
  const { ours, bare } = await race(11, { ours: () => large.call('execute', call), bare: () => runFile('true') });
  report({ measure: 'added to `true` by each later run in the tree', ours: ours - bare, atMost: 300 });
  await large.close();
}
