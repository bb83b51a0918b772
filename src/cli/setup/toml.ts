// Codex's file. Only strings and lists of strings in one table are read and replaced, so the rest keeps its every byte.
import { parseJsonIfValid } from '../../base/text.ts';
import { lineEndOf, UneditableConfig, type ConfigFormat, type ServerEntry } from './formats.ts';

const header = '[mcp_servers.scopefs]';
const string = String.raw`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`;
const comment = String.raw`#.*(?=[\r\n]|$)`;
const stringOrList = String.raw`(?:${string}|\[(?:${string}|${comment}|[\s,])*\])(?=[ \t]*(?:#|\r?\n|$))`;
/** A server's table, as far as the next one. */
const tables = /^[ \t]*\[mcp_servers\.([\w-]+)\].*(?:\r?\n(?![ \t]*\[).*)*/gm;
/** Any other way to define the table, or to close `mcp_servers` to new ones. */
const otherDefinition =
  /^[ \t]*(\[[ \t]*)?(["']?mcp_servers["']?[ \t]*(=|\.[ \t]*["']?scopefs["' \t]*[.=\]])|["']?scopefs["']?[ \t]*[.=])/m;

const otherForm = (what: string): UneditableConfig => new UneditableConfig(`it defines ${what} in another form`);

/** Where the value of a key stands in a table. */
function locate(table: string, key: string): { start: number; end: number } | undefined {
  const assignment = new RegExp(String.raw`^[ \t]*["']?${key}["']?[ \t]*=[ \t]*`, 'm').exec(table);
  if (!assignment) return undefined;
  const start = assignment.index + assignment[0].length;
  const value = new RegExp(`^${stringOrList}`).exec(table.slice(start));
  if (!value) throw otherForm(`the ${key} of ${header}`);
  return { start, end: start + value[0].length };
}

function stringsAt(table: string, key: string): string[] | undefined {
  const place = locate(table, key);
  if (!place) return undefined;
  const tokens = table.slice(place.start, place.end).match(new RegExp(`${string}|${comment}`, 'g')) ?? [];
  return tokens
    .filter((token) => !token.startsWith('#'))
    .map((token) => {
      const text = token.startsWith("'") ? token.slice(1, -1) : parseJsonIfValid(token);
      if (typeof text !== 'string') throw otherForm(`the ${key} of ${header}`);
      return text;
    });
}

/** JSON's strings are TOML's too, but for DEL. */
function spell(value: string | string[]): string {
  return Array.isArray(value)
    ? `[${value.map(spell).join(', ')}]`
    : JSON.stringify(value).replaceAll('\x7f', '\\u007f');
}

function withEntry(original: string, { command, args, env_vars }: ServerEntry, lineEnd: string): string {
  let table = original;
  let previousEnd = 0;
  for (const [key, value] of Object.entries({ command, args, env_vars })) {
    if (value === undefined) continue;
    const place = locate(table, key);
    const nextLine = previousEnd + table.slice(previousEnd).search(/\r?\n|$/);
    const { start, end } = place ?? { start: nextLine, end: nextLine };
    const written = place ? spell(value) : `${lineEnd}${key} = ${spell(value)}`;
    table = table.slice(0, start) + written + table.slice(end);
    previousEnd = start + written.length;
  }
  return table;
}

export const tomlFormat: ConfigFormat = {
  read(text) {
    const servers = new Map<string, ServerEntry>();
    for (const [table, name] of text.matchAll(tables)) {
      // A form that is not understood matters only in scopefs's own tables.
      const [command] = (table.includes('scopefs') && stringsAt(table, 'command')) || [];
      if (command !== undefined)
        servers.set(name!, { command, args: stringsAt(table, 'args') ?? [], env_vars: stringsAt(table, 'env_vars') });
    }
    return servers;
  },

  write(text, entry) {
    const lineEnd = lineEndOf(text);
    const own = [...text.matchAll(tables)].find(([, name]) => name === 'scopefs');
    if (own) {
      if (locate(own[0], 'url')) throw new UneditableConfig('it has scopefs as an HTTP server');
      return text.slice(0, own.index) + withEntry(own[0], entry, lineEnd) + text.slice(own.index + own[0].length);
    }
    if (otherDefinition.test(text)) throw otherForm(`${header} or its parent`);
    const gap = text === '' ? '' : text.endsWith('\n') ? lineEnd : lineEnd + lineEnd;
    return text + gap + withEntry(header, entry, lineEnd) + lineEnd;
  },
};
