import type { Tool as ListedTool, ToolAnnotations } from '@modelcontextprotocol/server';
import type { Policy } from '../policy/policy.ts';
import type { Right } from '../policy/rule.ts';
import { tools } from '../tools/index.ts';
import type { Effect, Tool } from '../tools/tool.ts';
import type { Access } from './access.ts';
import { publish, type PublishedSchema } from './published-schema.ts';

const effects: Record<Effect, { needs: Right; annotations: ToolAnnotations }> = {
  inspect: { needs: 'read', annotations: { readOnlyHint: true, openWorldHint: false } },
  add: { needs: 'write', annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false } },
  change: { needs: 'write', annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: false } },
  git: { needs: 'execute', annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true } },
  program: { needs: 'execute', annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true } },
};

const sharedFields: Record<string, PublishedSchema> = {
  cut: { type: 'string', description: 'What was left out, and how to narrow the call' },
  next_cursor: { type: 'string' },
  notes: { type: 'array', items: { type: 'string' } },
};

function isOffered(tool: Tool, policy: Policy): boolean {
  return tool.offeredTo?.(policy) ?? policy.grants(effects[tool.effect].needs);
}

function describeTool(tool: Tool, structured: boolean): ListedTool {
  const output = structured ? publish(tool.output()) : undefined;
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: publish(tool.input) as ListedTool['inputSchema'],
    ...(output && {
      outputSchema: { ...output, properties: { ...output.properties, ...sharedFields } } as ListedTool['outputSchema'],
    }),
    annotations: effects[tool.effect].annotations,
  };
}

/** The tools that a client can use. */
export function listTools({ policy, structured }: Access): ListedTool[] {
  return tools.filter((tool) => isOffered(tool, policy)).map((tool) => describeTool(tool, structured));
}
