import { ScopeError } from '../base/errors.ts';

type Arguments = Record<string, unknown>;

/** Names that models bring from other tools, and what they may mean here. The first that the tool has is taken. */
const aliases = new Map<string, readonly string[]>(
  Object.entries({
    file_path: ['path'],
    filePath: ['path'],
    file: ['path'],
    directory: ['path', 'cwd'],
    scope: ['path'],
    path: ['cwd'],
    repo_path: ['cwd'],
    old_string: ['old_text'],
    oldText: ['old_text'],
    old_str: ['old_text'],
    new_string: ['new_text'],
    newText: ['new_text'],
    new_str: ['new_text'],
    replaceAll: ['replace_all'],
    dryRun: ['dry_run'],
    pattern: ['query', 'glob'],
    include: ['glob'],
    max_results: ['limit'],
    head_limit: ['limit'],
    head: ['limit'],
    start_line: ['offset'],
    next_cursor: ['cursor'],
    from: ['source'],
    to: ['destination'],
    timeout: ['timeout_ms'],
  }),
);

const editFields = new Set(['paths', 'old_text', 'new_text', 'replace_all', 'whole_word', 'expected_version']);

export function aliasOf(name: string, known: object): string | undefined {
  return aliases.get(name)?.find((meaning) => Object.hasOwn(known, meaning));
}

/** Rewrites the habits that are more than a name: `tail`, `end_line`, and a single edit given flat. */
export function reshape(tool: string, args: Arguments): Arguments {
  if (tool === 'read' && args.tail != null && args.tail !== '') {
    const { tail, ...rest } = args;
    if (rest.offset != null || !(Number(tail) > 0))
      throw new ScopeError(
        'invalid_request',
        '`tail` is a number of lines, and cannot go with `offset`. Use a negative `offset`.',
      );
    return { ...rest, offset: -Number(tail) };
  }
  if (tool === 'read' && Number(args.end_line) > 0 && args.limit == null) {
    const { end_line, ...rest } = args;
    return { ...rest, limit: Number(end_line) - Number(rest.start_line || rest.offset || 1) + 1 };
  }
  if (tool === 'edit' && args.edits == null && args.patch == null) {
    const entries = Object.entries(args);
    const edit = entries.filter(([name]) => editFields.has(aliases.get(name)?.[0] ?? name));
    const rest = entries.filter((entry) => !edit.includes(entry));
    if (edit.length > 0) return { ...Object.fromEntries(rest), edits: [Object.fromEntries(edit)] };
  }
  return args;
}
