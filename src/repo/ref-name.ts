const kinds = { heads: 'branch', tags: 'tag', remotes: 'remote branch' };

/** A ref as a person says it: `branch main` for `refs/heads/main`. */
export function spokenRef(ref: string): string {
  if (ref === 'refs/stash') return 'the stash';
  return ref.replace(/^refs\/(heads|tags|remotes)\//, (_, kind: keyof typeof kinds) => `${kinds[kind]} `);
}

/** What HEAD or a ref holds: a short id, or the ref that it names. */
export function spokenTarget(value: string): string {
  return value.startsWith('ref: ') ? spokenRef(value.slice(5)) : value.slice(0, 7);
}
