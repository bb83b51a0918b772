/** Apart from the commands themselves, so that the launcher can tell whether one is meant. */
export const commandNames = [
  'ui',
  'call',
  'check',
  'history',
  'undo',
  'purge',
  'approve',
  'trust',
  'setup',
  'init',
  'doctor',
  'key',
  'daemon',
  'help',
] as const;

export type CommandName = (typeof commandNames)[number];

export function isCommandName(word: string | undefined): word is CommandName {
  return commandNames.includes(word as CommandName);
}
