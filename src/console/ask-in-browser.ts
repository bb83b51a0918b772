import { AccessMap } from '../engine/access-map.ts';
import type { Engine } from '../engine/engine.ts';
import { pathOutsideRoots, type GitEnvironment } from '../repo/start-git.ts';
import { hasAttention, noteAttention } from './attention.ts';
import { ConsoleServer } from './server.ts';

/** Opens the questions in a console of the server's own, which ends with it. Its URL is printed nowhere. */
export async function askInBrowser(engine: Engine, host: GitEnvironment): Promise<void> {
  if (hasAttention(engine.stateFolder)) return;
  noteAttention(engine.stateFolder, 'opened');
  const server = await engine.service(createConsole).listening;
  // The opener runs more programs by name, and a client must not be able to supply one.
  await server.open({ ...host.environment, PATH: pathOutsideRoots(host) }, 'questions');
}

function createConsole(engine: Engine): { listening: Promise<ConsoleServer>; close(): Promise<void> } {
  const listening = ConsoleServer.listen(engine, new AccessMap(engine.stateFolder));
  return {
    listening,
    close: () =>
      listening.then(
        (server) => server.close(),
        () => {},
      ),
  };
}
