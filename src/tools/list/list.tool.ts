import * as z from 'zod';
import { lazy } from '../../base/lazy.ts';
import { isWithin, withSlashes } from '../../base/paths.ts';
import type { Guard } from '../../guard/guard.ts';
import { grantedPrograms } from '../../guard/programs.ts';
import type { Policy } from '../../policy/policy.ts';
import { cursorArgument, defineTool, type Call } from '../tool.ts';
import { groupHeading, itemTypes, lineOf, linesOfItems, type DuplicateGroup } from './item.ts';
import type { Position } from './listing.ts';

type Overview = { roots: string[]; rights: Record<'read' | 'write' | 'execute' | 'allow', string[]> };

const machinery = lazy(() => Promise.all([import('./list.ts'), import('../../catalog/selection.ts')]));

export const listTool = defineTool({
  name: 'list',
  description:
    'List a folder, show a tree, or find files by glob. With no arguments, also your roots and rights. Trees and globs skip what git ignores; a cut tree shows some of each folder, with counts.',
  effect: 'inspect',
  paged: true,
  input: z.object({
    path: z.string().optional().describe('Folder or file. Default: the first root; for a tree or glob, all roots'),
    recursive: z.boolean().optional(),
    depth: z.int().min(1).optional().describe('Levels of the tree'),
    glob: z.string().optional().describe('Such as *.ts (any depth) or src/**/*.{js,css}'),
    exclude: z.array(z.string()).optional().describe('Globs'),
    ignore_case: z.boolean().optional(),
    duplicates: z.boolean().optional().describe('Find files with equal content'),
    details: z.boolean().optional().describe('Add size (of folders too) and time'),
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
          partial: z.boolean().optional().describe('The folder holds more than its size says'),
          last_modified: z.string().optional(),
          protected: z.boolean().optional(),
          files: z.int().optional().describe('Files below a folder, in a tree that does not show them all'),
        }),
      ),
      groups: z.array(z.object({ size: z.int(), files: z.int(), paths: patterns })).optional(),
      roots: z.array(z.string()).optional(),
      rights: z.object({ read: patterns, write: patterns, execute: patterns, allow: patterns }).optional(),
    });
  },

  async run(args, call: Call<Position>) {
    const [{ list }, { listableRoots }] = await machinery();
    const { guard, position } = call;
    const overview = Object.keys(args).length === 0 && !position ? overviewOf(guard.policy) : undefined;
    const first = guard.policy.roots[0]!.path;
    if (overview && !listableRoots(guard).some((root) => isWithin(first, root.path)))
      return { ...overview, items: [], notes: ['The first root is missing or closed. Name another in `path`.'] };

    const budget = call.budget - Buffer.byteLength(overview ? describe(overview) : '');
    const { items, groups, rest, notes } = await list(args, call, budget, position);
    return {
      ...overview,
      items,
      ...(groups && { groups }),
      ...(notes.length > 0 && { notes }),
      ...(rest && {
        cut: `${rest.amount}. Narrow with path, glob or depth.`,
        next_cursor: call.cursorTo(rest.after, weightOf(rest.after)),
      }),
    };
  },

  render({ items, groups, roots, rights }, guard, args) {
    if (groups)
      return (
        groups.map((group) => groupLines(group, guard)).join('\n\n') ||
        'Found no files with equal content. Empty files are not compared.'
      );
    const lines =
      (linesOfItems.get(items) ?? items.map((item) => lineOf(item, guard))).join('\n') ||
      (args.glob ? `Nothing matches.${globHint(args.glob)}` : 'Nothing to list.');
    return (roots && rights ? describe({ roots, rights }) : '') + lines;
  },
});

/** About the memory that a cursor pins. */
function weightOf({ shown, sizes }: Position): number {
  return 100 * ((shown?.size ?? 0) + (sizes?.size ?? 0));
}

function groupLines(group: DuplicateGroup, guard: Guard): string {
  const part = group.paths.length < group.files ? `, ${group.paths.length} on this page` : '';
  return [`${groupHeading(group)}${part}:`, ...group.paths.map((path) => guard.show(path))].join('\n');
}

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
    .map(([name, values]) => `${name}: ${values.map(withSlashes).join(', ') || 'nothing'}`);
  return `${lines.join('\n')}\n\nIn the first root:\n`;
}
