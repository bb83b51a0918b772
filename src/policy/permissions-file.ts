import {
  findNodeAtLocation,
  getNodeValue,
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import type * as z from 'zod';
import { invalidRequest, type ScopeError } from '../base/errors.ts';
import { didYouMean } from '../base/text.ts';
import type { WrittenPattern } from './compile.ts';
import { permissionsFileSchema, type ClientEntry, type PermissionsData } from './schema.ts';

type Location = (string | number)[];

export interface PermissionsFile extends PermissionsData {
  /** The file's own deny rules, and those and the grants of one client, each with its line. */
  patternsOf(client: ClientEntry): WrittenPattern[];
}

/** Parses the text of a permissions file. Every error names its line. */
export function parsePermissions(text: string, fileName: string): PermissionsFile {
  const lineAt = (offset: number): string => `${fileName}:${text.slice(0, offset).split(/\r\n?|\n/).length}`;
  const fail = (offset: number, cause: string): ScopeError => invalidRequest(`${lineAt(offset)}: ${cause}`);

  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0] || !tree) throw fail(errors[0]?.offset ?? 0, describeSyntaxError(text, errors[0]));
  const repeated = findRepeatedKey(tree);
  if (repeated)
    throw fail(repeated.offset, `the key "${repeated.value}" stands twice, and one would be lost. Merge the two.`);

  const offsetOf = (location: Location): number =>
    findNodeAtLocation(tree, location)?.offset ?? (location.length > 0 ? offsetOf(location.slice(0, -1)) : 0);
  const parsed = permissionsFileSchema.safeParse(getNodeValue(tree), { reportInput: true });
  if (!parsed.success) {
    // A misspelt key also shows as a missing one; the misspelling is the cause.
    const issue = parsed.error.issues.find((each) => each.code === 'unrecognized_keys') ?? parsed.error.issues[0]!;
    const location = [...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])] as Location;
    throw fail(offsetOf(location), describeIssue(issue));
  }

  const { clients, deny } = parsed.data;
  const twin = clients.findIndex(
    (client, index) => clients.findIndex((other) => other.client_id === client.client_id) < index,
  );
  if (twin !== -1)
    throw fail(
      offsetOf(['clients', twin, 'client_id']),
      `two clients are named "${clients[twin]!.client_id}". Rename one.`,
    );

  const written = (kind: WrittenPattern['kind'], texts: string[], parent: Location): WrittenPattern[] =>
    texts.map((pattern, index) => ({
      kind,
      text: pattern,
      get origin(): string {
        return lineAt(offsetOf([...parent, kind, index]));
      },
    }));
  const patternsOf = (client: ClientEntry): WrittenPattern[] => [
    ...written('deny', deny, []),
    ...(['read', 'write', 'execute', 'deny', 'unprotect'] as const).flatMap((kind) =>
      written(kind, client.permissions[kind], ['clients', clients.indexOf(client), 'permissions']),
    ),
  ];
  return { ...parsed.data, patternsOf };
}

/** `init` never overwrites a file. */
const startAfresh = 'To start afresh, remove it and run: scopefs init DIR --permissions FILE';

function describeSyntaxError(text: string, error: ParseError | undefined): string {
  if (!error || text.trim() === '') return `the file is empty. ${startAfresh}`;
  const cause = printParseErrorCode(error.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  const found = text.slice(error.offset, error.offset + Math.min(error.length, 40));
  const hint = found.includes('\\')
    ? 'Write paths with /, or double each backslash.'
    : /^[“”‘’']/.test(found)
      ? 'Use straight double quotes.'
      : 'Correct the JSON.';
  const shown = found.replace(
    /(?! )[\p{Z}\p{C}]/gu,
    (unseen) => `<U+${unseen.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}>`,
  );
  return `${cause} at ${found ? shown : 'the end of the file'}. ${hint}`;
}

function describeIssue(issue: z.core.$ZodIssue): string {
  if (issue.code === 'unrecognized_keys') {
    const known = keysAt(issue.path);
    return `unknown key "${issue.keys[0]}".${didYouMean(issue.keys[0]!, known) || ` The keys here are ${known.join(', ')}.`}`;
  }
  const name = issue.path.findLast((key) => typeof key === 'string');
  if (name === undefined) return `the file must hold one JSON object. ${startAfresh}`;
  return issue.input === undefined ? `"${name}" is missing. Add it.` : `"${name}": ${issue.message}.`;
}

function keysAt(location: readonly PropertyKey[]): string[] {
  type Def = { shape?: Record<PropertyKey, { def: Def }>; element?: { def: Def }; innerType?: { def: Def } };
  const unwrap = (def: Def): Def => (def.innerType ? unwrap(def.innerType.def) : def);
  let def = permissionsFileSchema.def as Def;
  for (const key of location) def = unwrap((def.element ?? def.shape![key]!).def);
  return Object.keys(def.shape!);
}

function findRepeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === 'property' ? child.children![0]! : undefined;
    if (key && seen.has(key.value)) return key;
    seen.add(key?.value);
    const inner = findRepeatedKey(child);
    if (inner) return inner;
  }
  return undefined;
}
