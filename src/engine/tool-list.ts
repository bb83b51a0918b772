import type { Access } from '../policy/launch.ts';
import type { Policy } from '../policy/policy.ts';
import type { Right } from '../policy/rule.ts';
import { tools } from '../tools/index.ts';
import type { Effect, Tool } from '../tools/tool.ts';
import type { ListedTool, PublishedSchema } from './api.ts';
import { publish } from './published-schema.ts';

const effects: Record<Effect, { needs: Right; annotations: ListedTool['annotations'] }> = {
  inspect: { needs: 'read', annotations: { readOnlyHint: true, openWorldHint: false } },
  add: { needs: 'write', annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false } },
  change: { needs: 'write', annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: false } },
  git: { needs: 'execute', annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true } },
  program: { needs: 'execute', annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true } },
  process: { needs: 'execute', annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true } },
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
    inputSchema: publish(tool.input),
    ...(output && {
      outputSchema: { ...output, properties: { ...output.properties, ...sharedFields } },
    }),
    annotations: effects[tool.effect].annotations,
  };
}

/** The tools that a client can use. */
export function listTools({ policy, structured }: Access): ListedTool[] {
  return tools.filter((tool) => isOffered(tool, policy)).map((tool) => describeTool(tool, structured));
}
