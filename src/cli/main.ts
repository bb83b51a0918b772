import { toScopeError } from '../base/errors.ts';
import { didYouMean } from '../base/text.ts';
import { exists } from '../system/files.ts';
import { version } from '../system/installation.ts';
import { commandNames, isCommandName } from './command-names.ts';
import { commands, flagsOf, helpText, serve } from './commands.ts';
import { CommandLine, usageError } from './flags.ts';
import { print, warn } from './print.ts';
import { exitOnSignals } from './signals.ts';

async function main(args: string[]): Promise<number> {
  // Flags may stand before the command, so its name is the first word that is no flag's value.
  const words = args.filter(
    (arg, index) => !arg.startsWith('-') && !flagsOf(serve)[args[index - 1]?.slice(2) ?? '']?.value,
  );
  const name = isCommandName(words[0]) ? words[0] : undefined;
  // After a mistyped flag, the word is more likely its value.
  const before = args[args.indexOf(words[0]!) - 1];
  const mayBeValue = before?.startsWith('--') && !before.includes('=') && !flagsOf(serve)[before.slice(2)];
  if (name === undefined && words[0] !== undefined && !mayBeValue) refuseMistypedCommand(words[0]);
  const command = name === undefined ? serve : commands[name];
  const line = new CommandLine(
    args.map((arg) => (arg === '-h' ? '--help' : arg)),
    flagsOf(command),
  );
  if (name !== undefined) line.positionals.shift();

  if (!line.has('help') && !line.has('version')) return (await command.load()).run(line);
  print(line.has('help') ? helpText() : version);
  return 0;
}

/** A bare word that is no folder would otherwise be reported as a missing root. */
function refuseMistypedCommand(word: string): void {
  const hint = /^[a-z]{3,}$/i.test(word) && !exists(word) ? didYouMean(word, commandNames) : '';
  if (hint) throw usageError(`"${word}" is neither a command nor a folder.${hint}`);
}

/** Exits once stdout has taken everything, whatever watcher or worker is still alive. */
function exit(status: number): void {
  if (process.stdout.writable) process.stdout.write('', () => process.exit(status));
  else process.exit(status);
}

exitOnSignals();
// A reader that has gone, such as `head`, is no failure.
process.stdout.on('error', () => {});
process.stderr.on('error', () => {});

main(process.argv.slice(2)).then(exit, (error: unknown) => {
  warn(toScopeError(error).message);
  exit(2);
});
