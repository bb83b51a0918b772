import { toScopeError } from '../base/errors.ts';
import { usageError, type CommandLine } from './flags.ts';
import { warn } from './print.ts';

/** Each way loads only its own code: the front of the daemon needs neither the SDK nor the policy. */
export async function run(line: CommandLine): Promise<number> {
  const launch = line.launch(line.positionals);
  if (process.stdin.isTTY) warn('Reading JSON-RPC from the terminal. Press Ctrl-D to end, or see scopefs --help.');
  if (line.has('daemon') && line.has('open-console'))
    throw usageError('--open-console does not go with --daemon. Run scopefs ui instead.');
  if (line.has('daemon'))
    return (await import('../daemon/front.ts')).runFront(launch, process.stdin, process.stdout, warn);

  const { createEngine, withWorkspace } = await import('./engine.ts');
  const { serveConnection } = await import('../mcp/stdio/connection.ts');
  return withWorkspace(createEngine(), launch, (workspace) => {
    if (line.has('open-console')) {
      import('./open-console.ts')
        .then(({ openConsole }) => openConsole(workspace))
        .catch((error: unknown) => warn(`The console could not be opened. ${toScopeError(error).message}`));
    }
    return serveConnection(workspace, process.stdin, process.stdout);
  });
}
