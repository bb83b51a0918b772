import { parentPort } from 'node:worker_threads';
import { indexShard, type IndexJob } from './index-shard.ts';

// The answer is copied and not transferred: once a thread has given up a buffer, V8 checks for that on each access
// to any typed array, which doubles the time of the inner loop.
parentPort!.on('message', (job: IndexJob) => parentPort!.postMessage(indexShard(job)));
