import { parentPort } from 'node:worker_threads';
import { ScopeError, systemCode } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { abridge, withoutEscapes } from '../base/text.ts';
import { jobs, type JobReply, type JobRequest } from './documents-jobs.ts';
import { formats } from './formats/index.ts';

async function run({ job, format, bytes, argument }: JobRequest): Promise<JobReply> {
  try {
    const result = await jobs[job](
      formats.find(({ name }) => name === format)!,
      bytes,
      argument as never,
    );
    // WebAssembly never gives memory back.
    return { result, isSpent: process.memoryUsage().external > limits.documentMemoryBytes / 8 };
  } catch (error) {
    // A parser that was stopped half way may be in any state.
    if (error instanceof ScopeError)
      return { code: error.code, message: error.message, isSpent: error.code === 'limit_exceeded' };
    const cause = withoutEscapes(abridge(error instanceof Error ? error.message : String(error), 100));
    if (/^(E[A-Z]+|MODULE_NOT_FOUND)$/.test(systemCode(error) ?? '') || /out of memory|allocation failed/i.test(cause))
      return {
        code: 'server_error',
        message: `The ${format} reader could not run (${cause}). Try again.`,
        isSpent: true,
      };
    const detail = cause === 'unreachable' ? '' : ` (${cause})`;
    const state = job === 'picture' ? 'damaged, or of a kind that cannot be decoded' : 'damaged or encrypted';
    return {
      code: 'operation_not_supported',
      message: `This ${format} is ${state}${detail}. Ask the user for another copy.`,
      isSpent: true,
    };
  }
}

parentPort!.on('message', (request: JobRequest) => void run(request).then((reply) => parentPort!.postMessage(reply)));
