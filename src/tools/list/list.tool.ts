import * as z from 'zod';
import { isWithin } from '../../base/paths.ts';
import { grantedPrograms } from '../../guard/programs.ts';
import type { Policy } from '../../policy/policy.ts';
import { cursorArgument, defineTool, type Call } from '../tool.ts';
import { itemTypes, lineOf } from './item.ts';
import type { Key } from './orders.ts';

type Overview = { roots: string[]; rights: Record<'read' | 'write' | 'execute' | 'allow', string[]> };

export const listTool = defineTool({
  name: 'list',
  description:
    'List a folder, show a tree, or find files by glob. With no arguments, also your roots and rights. Trees and globs skip what git ignores; a cut tree keeps the shallowest entries and counts the rest.',
  effect: 'inspect',
  paged: true,
  input: z.object({
    path: z.string().optional().describe('Folder or file. Default: the first root; for a tree or glob, all roots'),
    recursive: z.boolean().optional(),
    depth: z.int().min(1).optional().describe('Levels of the tree'),
    glob: z.string().optional().describe('Such as *.ts (any depth) or src/**/*.{js,css}'),
    details: z.boolean().optional().describe('Add size and time'),
    sort: z.enum(['name', 'size', 'modified']).optional().describe('Largest or newest first'),
    include_ignored: z.boolean().optional(),
    limit: z.int().min(1).optional(),
    cursor: cursorArgument,
  }),
  output: () => {
    const patterns = z.array(z.string());
    return z.object({
      items: z.array(
        z.object({
          name: z.string(),
          type: z.enum(itemTypes),
          path: z.string(),
          size: z.int().optional(),
          last_modified: z.string().optional(),
          protected: z.boolean().optional(),
          files: z.int().optional().describe('Files below a folder, in a tree that does not show them all'),
        }),
      ),
      roots: z.array(z.string()).optional(),
      rights: z.object({ read: patterns, write: patterns, execute: patterns, allow: patterns }).optional(),
    });
  },

  async run(args, call: Call<Key>) {
    const [{ list }, { listableRoots }] = await Promise.all([
      import('./list.ts'),
      import('../../catalog/selection.ts'),
    ]);
    const { guard, position } = call;
    const overview = Object.keys(args).length === 0 && !position ? overviewOf(guard.policy) : undefined;
    const first = guard.policy.roots[0]!.path;
    if (overview && !listableRoots(guard).some((root) => isWithin(first, root.path)))
      return { ...overview, items: [], notes: ['The first root is missing or closed. Name another in `path`.'] };

    const budget = call.budget - Buffer.byteLength(overview ? describe(overview) : '');
    const { items, rest, notes } = await list(args, call, budget, position);
    return {
      ...overview,
      items,
      ...(notes.length > 0 && { notes }),
      ...(rest && { cut: `${rest.amount}. Narrow with path, glob or depth.`, next_cursor: call.cursorTo(rest.after) }),
    };
  },

  render({ items, roots, rights }, guard, args) {
    const lines =
      items.map((item) => lineOf(item, guard)).join('\n') ||
      (args.glob ? `Nothing matches.${globHint(args.glob)}` : 'Nothing to list.');
    return (roots && rights ? describe({ roots, rights }) : '') + lines;
  },
});

function globHint(glob: string): string {
  if (/[,|]/.test(glob.replace(/\{.*\}/s, ''))) return ' Alternatives are written in braces: {*.go,*.md}.';
  return /^[^*].*\//s.test(glob)
    ? ' A glob with a slash starts at `path`, or at each root; **/ before it matches at any depth.'
    : '';
}

function overviewOf(policy: Policy): Overview {
  const { roots, parts } = policy;
  const { read, write, execute } = parts.granted;
  return {
    roots: roots.map((root) => root.path),
    rights: {
      read: [...read],
      write: [...write],
      execute: [...new Set([...execute, ...grantedPrograms(policy)])],
      allow: [...parts.capabilities],
    },
  };
}

function describe({ roots, rights }: Overview): string {
  const lines = Object.entries({ roots, ...rights })
    .filter(([name, values]) => name !== 'allow' || values.length > 0)
    .map(([name, values]) => `${name}: ${values.join(', ') || 'nothing'}`);
  return `${lines.join('\n')}\n\nIn the first root:\n`;
}
