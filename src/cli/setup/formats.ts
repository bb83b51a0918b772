import { applyEdits, findNodeAtLocation, modify, parse, parseTree, type Node, type ParseError } from 'jsonc-parser';

export interface ServerEntry {
  command: string;
  args: string[];
  env?: Record<string, string>;
  /** The variables that Codex passes on from its own environment. */
  env_vars?: string[];
}

/** Why a host's file cannot be read, or changed safely. */
export class UneditableConfig extends Error {}

export interface ConfigFormat {
  /** The servers that the host starts, by name. */
  read(text: string): Map<string, ServerEntry>;
  /** Gives the text with the entry `scopefs` set. Other servers, comments and the entry's other keys stay. */
  write(text: string, entry: ServerEntry): string;
}

export const lineEndOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (tree && !errors[0]) return tree;
  throw new UneditableConfig(`it is not valid JSON at line ${text.slice(0, errors[0]?.offset).split('\n').length}`);
}

const orEmpty = (text: string): string => (text.trim() === '' ? '{}\n' : text);

function serversIn(section: unknown, suffix = ''): [string, ServerEntry][] {
  return Object.entries((section ?? {}) as Record<string, Partial<ServerEntry> | null>).flatMap(([name, entry]) => {
    if (typeof entry?.command !== 'string') return [];
    const args = [entry.args ?? []].flat().map(String);
    return [[name + suffix, { command: entry.command, args, env: entry.env }]];
  });
}

export function jsonFormat(section: string, fixedFields: object = {}): ConfigFormat {
  return {
    read(text) {
      treeOf(orEmpty(text));
      const config = (parse(orEmpty(text)) ?? {}) as Record<string, Record<string, Record<string, unknown> | null>>;
      // `claude mcp add` puts a server under the folder that it was run in.
      const ofProjects = Object.entries(config.projects ?? {}).flatMap(([folder, project]) =>
        serversIn(project?.[section], ` in ${folder}`),
      );
      return new Map([...serversIn(config[section]), ...ofProjects]);
    },

    write(original, { env = {}, ...entry }) {
      let text = orEmpty(original);
      const tree = treeOf(text);
      const own = [section, 'scopefs'];
      const levels = [[], [section], own, [...own, 'env']].map((location) => findNodeAtLocation(tree, location));
      if (levels.some((node) => node && node.type !== 'object'))
        throw new UneditableConfig(`"${section}" is not an object of servers`);
      if (['url', 'httpUrl'].some((key) => findNodeAtLocation(tree, [...own, key])))
        throw new UneditableConfig('it has scopefs as an HTTP server');

      const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
      const options = {
        formattingOptions: { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: lineEndOf(text) },
        // Put first, since the library also reformats the line before what it adds.
        getInsertionIndex: (keys: string[]) => (keys.includes('command') || keys.includes('type') ? keys.length : 0),
      };
      const set = (location: string[], value: unknown): void => {
        text = applyEdits(text, modify(text, [...own, ...location], value, options));
      };
      for (const [key, value] of Object.entries({ ...fixedFields, ...entry })) set([key], value);
      for (const [name, value] of Object.entries(env)) set(['env', name], value);
      return text;
    },
  };
}
