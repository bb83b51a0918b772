import { changesTool } from './changes.ts';
import { executeGitTool } from './execute-git.ts';
import { executeTool } from './execute.ts';
import { gitTool } from './git.ts';
import { listTool } from './list.ts';
import { readTool } from './read.ts';
import { searchTool } from './search.ts';
import type { Tool } from './tool.ts';

export const tools: readonly Tool[] = [
  listTool,
  readTool,
  searchTool,
  changesTool,
  gitTool,
  executeGitTool,
  executeTool,
];
