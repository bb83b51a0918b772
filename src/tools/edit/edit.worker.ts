import { parentPort } from 'node:worker_threads';
import { applyEdits, transferListOf, type EditJob } from './apply-edits.ts';

async function answer(job: EditJob): Promise<void> {
  const outcome = await applyEdits(job);
  parentPort!.postMessage(outcome, 'bytes' in outcome ? transferListOf(outcome.bytes) : []);
}

// Answers go back in the order of the jobs.
let last = Promise.resolve();
parentPort!.on('message', (job: EditJob) => void (last = last.then(() => answer(job))));
