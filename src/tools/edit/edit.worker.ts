import { parentPort } from 'node:worker_threads';
import { applyEdits, transferListOf, type EditJob, type EditOutcome } from './apply-edits.ts';

async function answer(jobs: readonly EditJob[]): Promise<void> {
  const outcomes: EditOutcome[] = [];
  for (const job of jobs) outcomes.push(await applyEdits(job));
  parentPort!.postMessage(
    outcomes,
    outcomes.flatMap((outcome) => ('bytes' in outcome ? transferListOf(outcome.bytes) : [])),
  );
}

// Answers go back in the order of the jobs.
let last = Promise.resolve();
parentPort!.on('message', (jobs: EditJob[]) => void (last = last.then(() => answer(jobs))));
