import * as z from 'zod';
import { ScopeError } from '../base/errors.ts';
import { defineTool } from './tool.ts';

export const executeGitTool = defineTool({
  name: 'execute_git',
  description: 'Not built yet.',
  effect: 'git',
  input: z.object({}),
  output: () => z.object({}),
  run: () => Promise.reject(new ScopeError('operation_not_supported', 'This tool is not built yet.')),
  render: () => '',
});
