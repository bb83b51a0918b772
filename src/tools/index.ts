import { changesTool } from './changes/changes.tool.ts';
import { deleteTool } from './edit/delete.tool.ts';
import { editTool } from './edit/edit.tool.ts';
import { mkdirTool } from './edit/mkdir.tool.ts';
import { copyTool, moveTool } from './edit/transfer.tool.ts';
import { writeTool } from './edit/write.tool.ts';
import { executeTool } from './execute/execute.tool.ts';
import { processTool } from './execute/process.tool.ts';
import { executeGitTool, gitTool } from './git/git.tool.ts';
import { listTool } from './list/list.tool.ts';
import { readTool } from './read/read.tool.ts';
import { searchTool } from './search/search.tool.ts';
import type { Tool } from './tool.ts';
import { undoTool } from './undo/undo.tool.ts';

export const tools: readonly Tool[] = [
  listTool,
  readTool,
  searchTool,
  changesTool,
  gitTool,
  writeTool,
  editTool,
  moveTool,
  copyTool,
  deleteTool,
  mkdirTool,
  undoTool,
  executeGitTool,
  executeTool,
  processTool,
];
