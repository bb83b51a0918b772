import { warn } from '../base/log.ts';
import { serveConnection } from '../transport/connection.ts';
import type { CommandLine } from './flags.ts';
import { withWorkspace } from './with-workspace.ts';

export function run(line: CommandLine): Promise<number> {
  return withWorkspace(line.launch(line.positionals), (workspace) => {
    if (process.stdin.isTTY) warn('Reading JSON-RPC from the terminal. Press Ctrl-D to end, or see scopefs --help.');
    return serveConnection(workspace, process.stdin, process.stdout);
  });
}
