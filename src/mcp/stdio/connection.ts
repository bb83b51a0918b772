import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Readable, Writable } from 'node:stream';
import type { Workspace } from '../../engine/workspace.ts';
import { createServer } from '../server.ts';
import { Session } from '../session.ts';
import { DirectCalls } from './direct-calls.ts';
import { ListeningTransport } from './listening-transport.ts';

/** Serves one client over a pair of streams until its input ends and its calls finish. Gives the exit status. */
export function serveConnection(workspace: Workspace, input: Readable, output: Writable): Promise<number> {
  const session = new Session(workspace);
  return new Promise((resolve) => {
    const direct = new DirectCalls(session, (message) => transport.send(message));
    const transport: ListeningTransport = new ListeningTransport(session, input, output, {
      failFast: workspace.launch.failFast,
      waits: workspace.waits,
      intercept: (message) => direct.take(message),
      onInputEnd: () => session.endInput(),
      onFinished: () => resolve(finish()),
    });
    const entry = serveStdio(({ era }) => createServer(session, (direct.era = era)), { transport });

    async function finish(): Promise<number> {
      session.endInput();
      direct.cancelAll();
      await entry.close();
      // A cancelled change may still be putting things in order.
      await session.order.idle();
      return transport.failed ? 1 : 0;
    }
  });
}
