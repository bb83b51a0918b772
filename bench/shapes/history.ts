import { git, once, range, startRepository, step, type PeerCalls, type Shape } from './shape.ts';

const [folders, filesPerFolder, linesPerFile] = [25, 20, 50];
const files = folders * filesPerFolder;
const pathOf = (file: number) => `src/part${file % folders}/file${file}.js`;
const data = (text: string) => `data ${text.length}\n${text}\n`;

/** Each commit changes one line of the next file in turn. The first also adds a file that is never touched again. */
function commit(index: number) {
  const [file, turn] = [index % files, Math.floor(index / files)];
  const valueAt = (line: number) => Math.ceil((turn - line) / linesPerFile);
  const lines = range(linesPerFile).map((line) => `export const value${file}x${line} = ${valueAt(line)};\n`);
  return [
    `commit refs/heads/main\ncommitter Bench <bench@example.com> ${1_500_000_000 + index * 600} +0000\n`,
    data(`Change number ${index}.`),
    `M 100644 inline ${pathOf(file)}\n${data(lines.join(''))}`,
    index === 0 ? `M 100644 inline LICENSE\n${data('Old.\n')}` : '',
  ].join('');
}

export const history: Shape = {
  fullSize: 50_000,
  unit: 'commits',
  build(root, size) {
    startRepository(root);
    git(root, ['-c', 'pack.compression=1', 'fast-import', '--quiet'], range(size).map(commit).join(''));
    git(root, ['reset', '--quiet', '--hard']);
    git(root, ['branch', 'old', `main~${size / 2}`]);
  },
  steps(root) {
    const file = pathOf(7);
    const peer = (tool: string, input = {}): PeerCalls => ({ cyanheads: [tool, { path: root, ...input }] });
    const inspect = (command: string, expected: RegExp, peers?: PeerCalls) =>
      step(`\`git ${command.replace(file, 'FILE')}\``, 'git', { args: command.split(' ') }, expected, peers);
    const change = (command: string, expected: RegExp) =>
      once(`\`git ${command}\``, 'execute_git', { args: command.split(' ') }, expected);
    return [
      inspect('status', /main/, peer('git_status')),
      inspect('log -10', /Change number/, peer('git_log', { maxCount: 10 })),
      inspect('log', /Change number/),
      inspect('log --oneline', /Change number/),
      inspect('log -p', /\+export/),
      inspect(`log -10 -- ${file}`, /Change number/, peer('git_log', { maxCount: 10, filePath: file })),
      inspect('log -- LICENSE', /number 0\./, peer('git_log', { filePath: 'LICENSE' })),
      inspect(`log -10 --follow -- ${file}`, /Change number/),
      inspect(`blame ${file}`, /value7x0/, peer('git_blame', { filePath: file })),
      inspect('show', /\+export/, peer('git_show', { object: 'HEAD' })),
      inspect('diff old main', /\+export/, peer('git_diff', { source: 'old', target: 'main' })),
      inspect('branch -v', /old/, peer('git_branch', { mode: 'list' })),
      change('switch old', /old/),
      change('merge main', /Fast-forward/),
      change('commit --allow-empty -m More', /More/),
    ];
  },
};
