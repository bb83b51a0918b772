import { usageError, type CommandLine } from './flags.ts';

export function run(_line: CommandLine): Promise<number> {
  throw usageError('This command is not built yet.');
}
