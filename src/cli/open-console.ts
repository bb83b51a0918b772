import { ConsoleServer } from '../console/server.ts';
import { AccessMap } from '../engine/access-map.ts';
import type { Workspace } from '../engine/workspace.ts';
import { gitEnvironment, pathOutsideRoots } from '../repo/start-git.ts';

/** For a user who has no `scopefs` command. The console ends with the server, and its URL is printed nowhere. */
export async function openConsole({ engine, launch, access }: Workspace): Promise<void> {
  const server = await ConsoleServer.listen(engine, new AccessMap(engine.stateFolder));
  await server.open({ ...launch.environment, PATH: pathOutsideRoots(gitEnvironment(engine, launch, access.policy)) });
}
