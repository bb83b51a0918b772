import { text as readText } from 'node:stream/consumers';
import { withoutEscapes } from '../base/text.ts';
import type { Arguments } from '../engine/arguments.ts';
import { dispatch, findTool } from '../engine/dispatcher.ts';
import { errorMetaKey, exitStatusOf } from '../mcp/reply.ts';
import { Session } from '../mcp/session.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print } from './print.ts';
import { withWorkspace } from './with-workspace.ts';

export async function run(line: CommandLine): Promise<number> {
  const [name, json = '{}', extra] = line.positionals;
  if (name === undefined || extra !== undefined)
    throw usageError(
      'call takes a tool and one JSON object, as in: scopefs call read \'{"path": "README.md"}\'. Name roots with --root.',
    );
  const tool = findTool(name);
  const args = parseArguments(json === '-' ? await readText(process.stdin) : json);
  const launch = line.launch();

  return withWorkspace(
    { ...launch, structured: line.has('json'), maxReplyBytes: launch.maxReplyBytes ?? Infinity },
    async (workspace) => {
      const { reply, question } = await dispatch(new Session(workspace), tool, {
        args,
        signal: new AbortController().signal,
        confirmed: () => line.has('yes'),
        progress: () => {},
      });
      const text = reply.content.map((block) => (block.type === 'text' ? block.text : '')).join('');
      if (line.has('json'))
        print(JSON.stringify(reply.isError ? { error: reply._meta?.[errorMetaKey] } : reply.structuredContent));
      else if (!reply.isError) print(text);
      if (reply.isError)
        process.stderr.write(
          `${withoutEscapes(text)}${question === undefined ? '' : ' To agree from this shell, add --yes.'}\n`,
        );
      return exitStatusOf(reply);
    },
  );
}

function parseArguments(json: string): Arguments {
  let args: unknown;
  try {
    args = JSON.parse(json.trim());
  } catch (error) {
    throw usageError(`The arguments are not JSON: ${(error as Error).message}.`);
  }
  if (typeof args !== 'object' || args === null || Array.isArray(args))
    throw usageError('The arguments must be one JSON object.');
  return args as Arguments;
}
