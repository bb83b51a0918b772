// Edits the folder it is given until its stdin closes. The number of files and folders stays bounded.
import fs from 'node:fs';
import path from 'node:path';

const at = (...names) => path.join(process.argv[2], ...names);
let step = 0;

setInterval(() => {
  step++;
  // Replaced whole, so that a reader can tell a torn read: all its lines are the same.
  fs.writeFileSync(at('draft'), `churn ${step}\n`.repeat(50));
  fs.renameSync(at('draft'), at(`file-${step % 20}.txt`));
  if (step % 7 === 0) fs.rmSync(at(`file-${(step * 3) % 20}.txt`), { force: true });
  if (step % 5 !== 0) return;
  fs.mkdirSync(at(`new-${step}`, 'inner'), { recursive: true });
  fs.writeFileSync(at(`new-${step}`, 'inner', 'a.txt'), `churn ${step}\n`);
  if (step > 5) fs.renameSync(at(`new-${step - 5}`), at(`old-${step - 5}`));
  fs.rmSync(at(`old-${step - 10}`), { recursive: true, force: true });
}, 10);
process.stdin.on('end', () => process.exit()).resume();
