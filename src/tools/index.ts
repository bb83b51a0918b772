import { changesTool } from './changes.ts';
import { copyTool } from './copy.ts';
import { deleteTool } from './delete.ts';
import { editTool } from './edit.ts';
import { executeGitTool } from './execute-git.ts';
import { executeTool } from './execute.ts';
import { gitTool } from './git.ts';
import { listTool } from './list.ts';
import { mkdirTool } from './mkdir.ts';
import { moveTool } from './move.ts';
import { readTool } from './read.ts';
import { searchTool } from './search.ts';
import type { Tool } from './tool.ts';
import { undoTool } from './undo.ts';
import { writeTool } from './write.ts';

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
];
