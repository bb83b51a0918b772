import { commands, serve } from './commands.ts';
import { scopeFlags, type Flags } from './flags.ts';

function row(left: string, right: string): string {
  return `${left.padEnd(35)} ${right}`;
}

function flagRows(flags: Flags): string[] {
  return Object.entries(flags).map(([name, { value, help }]) => row(`    --${name} ${value ?? ''}`, help));
}

export function helpText(): string {
  const scoped = Object.keys(commands).filter((name) => commands[name]!.scoped);
  return [
    'A filesystem and git MCP server with read, write and execute scopes per client.',
    '',
    ...[serve, ...Object.values(commands)].flatMap(({ usage, help, flags }) => [
      row(`scopefs ${usage}`, help),
      ...flagRows(flags),
    ]),
    '',
    `Scope flags, for serving and for ${scoped.join(', ')}:`,
    ...flagRows(scopeFlags),
  ].join('\n');
}
