import * as z from 'zod';
import { ScopeError } from '../base/errors.ts';
import { defineTool } from './tool.ts';

export const changesTool = defineTool({
  name: 'changes',
  description: 'Not built yet.',
  effect: 'inspect',
  input: z.object({}),
  output: () => z.object({}),
  run: () => Promise.reject(new ScopeError('operation_not_supported', 'This tool is not built yet.')),
  render: () => '',
});
