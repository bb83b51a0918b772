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
    excludePatterns: ['exclude'],
    ignore: ['exclude'],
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

export function aliasOf(name: string, known: object): string | undefined {
  return aliases.get(name)?.find((meaning) => Object.hasOwn(known, meaning));
}
