import { applyEdits, findNodeAtLocation, modify, parseTree, type ParseError } from 'jsonc-parser';

export interface ServerEntry {
  command: string;
  args: string[];
}

/** Why a host's file cannot be changed safely. */
export class UneditableConfig extends Error {}

/** Gives the text of a host's file with the entry set. Other servers, comments and the entry's other keys stay. */
export type ConfigFormat = (text: string, entry: ServerEntry) => string;

const lineEndOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

export function jsonFormat(section: string, fixedFields: object = {}): ConfigFormat {
  return (original, entry) => {
    let text = original.trim() === '' ? '{}\n' : original;
    const errors: ParseError[] = [];
    const tree = parseTree(text, errors, { allowTrailingComma: true });
    if (errors[0] || !tree)
      throw new UneditableConfig(`it is not valid JSON at line ${text.slice(0, errors[0]?.offset).split('\n').length}`);
    const levels = [tree, findNodeAtLocation(tree, [section]), findNodeAtLocation(tree, [section, 'scopefs'])];
    if (levels.some((node) => node && node.type !== 'object'))
      throw new UneditableConfig(`"${section}" is not an object of servers`);
    if (['url', 'httpUrl'].some((key) => findNodeAtLocation(tree, [section, 'scopefs', key])))
      throw new UneditableConfig('it has scopefs as an HTTP server');

    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: lineEndOf(text) };
    for (const [key, value] of Object.entries({ ...fixedFields, ...entry })) {
      // Put first, since the library also reformats the line before what it adds.
      const options = {
        formattingOptions,
        getInsertionIndex: (keys: string[]) => (keys.includes('command') || keys.includes('type') ? keys.length : 0),
      };
      text = applyEdits(text, modify(text, [section, 'scopefs', key], value, options));
    }
    return text;
  };
}

const tomlHeader = '[mcp_servers.scopefs]';
/** The table as it is written here: its header, then a line for each of the two keys. */
const ownTable = /^\[mcp_servers\.scopefs\]\r?\ncommand = ".*"\r?\nargs = \[.*\](?=\r?$)/m;
/** Any other way to define the table, or to close `mcp_servers` to new ones. */
const otherDefinition =
  /^[ \t]*(\[[ \t]*)?(["']?mcp_servers["']?[ \t]*(=|\.[ \t]*["']?scopefs["' \t]*[.=\]])|["']?scopefs["']?[ \t]*[.=])/m;

/** Only adds a table at the end, or replaces the lines that it once added, so it needs no TOML parser. */
export const tomlFormat: ConfigFormat = (text, { command, args }) => {
  const lineEnd = lineEndOf(text);
  // JSON's strings are TOML's too, but for DEL.
  const quote = (value: string): string => JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  const table = [tomlHeader, `command = ${quote(command)}`, `args = [${args.map(quote).join(', ')}]`].join(lineEnd);
  if (ownTable.test(text)) return text.replace(ownTable, () => table);
  if (otherDefinition.test(text)) throw new UneditableConfig(`it defines ${tomlHeader} or its parent in another form`);
  const gap = text === '' ? '' : text.endsWith('\n') ? lineEnd : lineEnd + lineEnd;
  return text + gap + table + lineEnd;
};
