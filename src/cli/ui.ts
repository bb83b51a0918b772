import { toScopeError } from '../base/errors.ts';
import { ConsoleServer } from '../console/server.ts';
import { AccessMap } from '../engine/access-map.ts';
import type { Environment } from '../system/environment.ts';
import { createEngine } from './engine.ts';
import { scopeFlags, type CommandLine } from './flags.ts';
import { print, warn } from './print.ts';

export async function run(line: CommandLine): Promise<number> {
  const engine = createEngine();
  const launch = line.launch(line.positionals);
  const isScoped = line.positionals.length > 0 || Object.keys(scopeFlags).some((name) => line.has(name));
  const access = new AccessMap(engine.stateFolder, isScoped ? launch : undefined);
  await access.checkGiven();
  await engine.recover();
  const server = await ConsoleServer.listen(engine, access);
  print(server.url);
  warn('Whoever has this URL can answer for you, so keep it from your assistants. Press Ctrl-C to close the console.');
  if (!line.has('no-open'))
    server
      .open(process.env as Environment)
      .catch((error: unknown) => warn(`${toScopeError(error).message} Open the URL yourself.`));
  return new Promise(() => {});
}
