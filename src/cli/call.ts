import { text as readText } from 'node:stream/consumers';
import { withoutEscapes } from '../base/text.ts';
import { argumentsIn } from '../engine/arguments.ts';
import { Connection, findTool } from '../engine/dispatcher.ts';
import { createEngine, withWorkspace } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print } from './print.ts';

export async function run(line: CommandLine): Promise<number> {
  const [name, json = '{}', extra] = line.positionals;
  if (name === undefined || extra !== undefined)
    throw usageError(
      'call takes a tool and one JSON object, as in: scopefs call read \'{"path": "README.md"}\'. Name roots with --root.',
    );
  const tool = findTool(name);
  const args = argumentsIn(json === '-' ? await readText(process.stdin) : json);
  const launch = line.launch();

  const { text, result, ...failure } = await withWorkspace(createEngine(true), launch, (workspace) =>
    new Connection(workspace).call(tool, {
      args,
      signal: new AbortController().signal,
      maxBytes: launch.maxReplyBytes ?? Infinity,
      confirmed: () => line.has('yes'),
    }),
  );
  if (line.has('json')) print(JSON.stringify(result ? { ...result, media: undefined } : { error: failure.error }));
  else if (result) print(text);
  const advice = failure.error?.code === 'confirmation_required' ? ' To agree from this shell, add --yes.' : '';
  if (!result) process.stderr.write(`${withoutEscapes(text)}${advice}\n`);
  return result ? (result.exit_code ?? 0) : 1;
}
