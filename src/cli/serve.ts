import type { CommandLine } from './flags.ts';
import { warn } from './print.ts';

/** Each way loads only its own code: the front of the daemon needs neither the SDK nor the policy. */
export async function run(line: CommandLine): Promise<number> {
  const launch = line.launch(line.positionals);
  if (process.stdin.isTTY) warn('Reading JSON-RPC from the terminal. Press Ctrl-D to end, or see scopefs --help.');
  if (line.has('daemon'))
    return (await import('../daemon/front.ts')).runFront(launch, process.stdin, process.stdout, warn);

  const { createEngine, withWorkspace } = await import('./engine.ts');
  const { serveConnection } = await import('../mcp/stdio/connection.ts');
  return withWorkspace(createEngine(), launch, (workspace) =>
    serveConnection(workspace, process.stdin, process.stdout),
  );
}
