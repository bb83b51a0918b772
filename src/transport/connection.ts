import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Readable, Writable } from 'node:stream';
import { createServer } from '../mcp/server.ts';
import { Session } from '../mcp/session.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { ListeningTransport } from './listening-transport.ts';

/** Serves one client over a pair of streams until its input ends and its calls finish. Gives the exit status. */
export function serveConnection(workspace: Workspace, input: Readable, output: Writable): Promise<number> {
  const session = new Session(workspace);
  return new Promise((resolve) => {
    const transport = new ListeningTransport(session, input, output, {
      failFast: workspace.launch.failFast,
      onInputEnd: () => session.endInput(),
      onFinished: () => resolve(finish()),
    });
    const entry = serveStdio(({ era }) => createServer(session, era), { transport });

    async function finish(): Promise<number> {
      session.endInput();
      await entry.close();
      // A cancelled change may still be putting things in order.
      await session.order.idle();
      return transport.failed ? 1 : 0;
    }
  });
}
