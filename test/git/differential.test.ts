// GIT_SEQUENCES=200 runs 20,000 commands, half with each kind of rights. GIT_SEED picks the first sequence,
// and GIT_LENGTH is how many changing commands each has.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { connect, type TestClient } from '../support/client.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { words } from './support.ts';
import {
  choices,
  editedFiles,
  gitFilesOf,
  inspections,
  plainEnvironment,
  lines,
  mail,
  marker,
  patch,
  shell,
  stateOf,
  todo,
  untidySandbox,
} from './untidy.ts';

const firstSeed = Number(process.env.GIT_SEED ?? 1);
const seeds = Array.from({ length: Number(process.env.GIT_SEQUENCES ?? 1) }, (_, index) => firstSeed + index);
const length = Number(process.env.GIT_LENGTH ?? 25);
const counts = { changing: 0, inspecting: 0, succeeded: 0, refused: 0, undone: 0 };
afterAll(() => {
  if (process.env.GIT_SEQUENCES) console.log(JSON.stringify(counts));
});

function generator(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  return (below: number) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % below;
  };
}

/** Gives a function that draws a command line from a table. */
function drawing(table: Record<string, string>, random: (below: number) => number) {
  const oneOf = (all: string[]) => all[random(all.length)]!;
  const all = Object.entries(table).flatMap(([name, forms]) =>
    forms.split('|').map((form) => `${name} ${form}`.trim()),
  );
  return () => oneOf(all).replace(/\b(COMMIT|BRANCH|PATH)\b/g, (kind) => oneOf(choices[kind]!));
}

/** Changing commands, each after a look at the repository, and some after an edit. */
function* stepsOf(seed: number, random: (below: number) => number) {
  const [nextLine, nextLook] = [drawing(lines, random), drawing(inspections, generator(~seed))];
  for (let step = 0; step < length; step++) {
    const line = nextLine();
    const input = line.startsWith('apply')
      ? patch
      : /^am( -3)?$/.test(line)
        ? mail
        : /-i HEAD/.test(line)
          ? todo
          : undefined;
    yield {
      look: nextLook(),
      line,
      input,
      edit:
        random(3) === 0
          ? { path: `app/${editedFiles[random(editedFiles.length)]}`, content: `edit ${step}\n` }
          : undefined,
    };
  }
}

/** Runs an inspecting command, which may not change a byte. */
async function inspect(client: TestClient, sandbox: Sandbox, look: string, story: string[]) {
  counts.inspecting++;
  const before = gitFilesOf(sandbox).join();
  const reply = await client.call('git', { args: words(look), cwd: 'app' });
  const why = `${[...story, look].join('; ')}\n${reply.text}`;
  expect(gitFilesOf(sandbox).join() === before, why).toBe(true);
  return { ...reply, why };
}

/** Real git is given a copy of the index, since its `diff` rewrites that. */
async function expectGitsAnswer(client: TestClient, sandbox: Sandbox, look: string, story: string[]) {
  const { data, error, why } = await inspect(client, sandbox, look, story);
  const copy = sandbox.path('../index');
  const usesCopy = look.startsWith('diff ') || look === 'diff';
  if (usesCopy) fs.cpSync(sandbox.path('app/.git/index'), copy, { preserveTimestamps: true });
  const env = { ...plainEnvironment(sandbox), GIT_OPTIONAL_LOCKS: '0', ...(usesCopy && { GIT_INDEX_FILE: copy }) };
  const args = ['-c', 'core.splitIndex=false', ...words(look)];
  const real = spawnSync('git', args, { cwd: sandbox.path('app'), env, encoding: 'utf8' });
  const told = `${why}\ngit: ${real.stderr}`;
  // Git cannot show a stash that has one path among both its tracked and its untracked files.
  if (real.stderr.includes('duplicate entries')) return;
  // For a name that it does not know, git's `name-rev` only warns.
  const succeeds = real.status === 0 && !real.stderr.includes('Skipping.');
  expect(!error && data.exit_code === 0, told).toBe(succeeds);
  // A stash's untracked files come after its tracked ones, where git sorts them in.
  const filesOf = (text: string) =>
    look.includes('--include-untracked') ? text.split(/^(?=diff )/m).toSorted() : [text];
  if (succeeds) expect(filesOf(data.stdout), told).toEqual(filesOf(real.stdout));
}

/** Undoes the changes, newest first, and expects each earlier state back. */
async function undoAll(client: TestClient, sandbox: Sandbox, done: { id: string; line: string; before: object }[]) {
  // Neither a reflog nor a loose object may be what undo lives on.
  shell(
    sandbox,
    `git for-each-ref --format='%(refname)' refs/heads refs/remotes | xargs git reflog expire --expire=now HEAD 2>&1 || true; git prune`,
  );
  for (const { id, line, before } of done.splice(0).toReversed()) {
    const { error, text } = await client.call('undo', { undo_id: id });
    expect(error, `undo ${line}: ${text}`).toBeUndefined();
    expect(stateOf(sandbox), `undo ${line}`).toEqual(before);
    counts.undone++;
  }
}

test.each(seeds)(
  'with full rights, sequence %i does what git does, and can be undone',
  async (seed) => {
    const random = generator(seed);
    const make = untidySandbox(random);
    const [ours, theirs] = [make(), make()];
    const client = await connect(ours, { args: ['--allow', 'git-network', '--allow', 'git-force'] });
    const done: Parameters<typeof undoAll>[2] = [];
    const story: string[] = [];
    let before = stateOf(ours);
    for (const { look, line, input, edit } of stepsOf(seed, random)) {
      const edited = edit && (await client.call('write', { ...edit, overwrite: true }));
      if (edited && !edited.error) {
        theirs.write({ [edit.path]: ours.read(edit.path) });
        if (edited.data.undo_id) done.push({ id: edited.data.undo_id, line: `write ${edit.path}`, before });
        before = stateOf(ours);
        story.push(`>${edit.path}`);
      }
      await expectGitsAnswer(client, ours, look, story);
      story.push(line);
      counts.changing++;
      const { data, error, text } = await client.call('execute_git', { args: words(line), cwd: 'app', stdin: input });
      const why = `${story.join('; ')}\n${text}`;
      const after = stateOf(ours);
      if (error) {
        // A command may be turned down for its form, or for removing a git directory, but never half done.
        expect(text, why).toMatch(
          /^(invalid_request|already_exists|file_not_found|operation_not_supported)|may not read|nested repository/,
        );
        expect(after, why).toEqual(before);
        counts.refused++;
        continue;
      }
      const list = input === todo ? shell(theirs, 'git rev-parse HEAD HEAD~1 2>&1 || true').split('\n') : undefined;
      const editor = list ? `printf 'pick ${list[0]}\\nfixup ${list[1]}\\n' >` : ':';
      const env = { ...plainEnvironment(theirs), GIT_EDITOR: ':', GIT_SEQUENCE_EDITOR: editor };
      const real = spawnSync('git', words(line), { cwd: theirs.path('app'), env, input, encoding: 'utf8' });
      expect(after, `${why}\ngit: ${real.stdout}${real.stderr}`).toEqual(stateOf(theirs));
      expect(data.exit_code === 0, `${why}\ngit: ${real.stdout}${real.stderr}`).toBe(real.status === 0);
      if (data.exit_code === 0) counts.succeeded++;
      // What a remote has taken cannot be undone, and neither can git's note of that.
      if (line.startsWith('push')) done.length = 0;
      else if (data.undo_id) done.push({ id: data.undo_id, line: why, before });
      else expect(after, `no undo_id: ${why}`).toEqual(before);
      before = after;
    }
    await undoAll(client, ours, done);
  },
  180_000,
);

test.each(seeds)(
  'with narrow rights, sequence %i shows and changes nothing that is closed',
  async (seed) => {
    const random = generator(-seed);
    const sandbox = untidySandbox(random)();
    const write = ['a', 'src', 'old', 'pkg', 'loose', 'shape', 'built', 'renamed', 'p', 'w.crlf', 'empty'].map(
      (name) => `app/${name}`,
    );
    const rights = { read: ['/*'], write: [...write, 'another'], execute: ['.'], allow: ['git-network'] };
    const file = sandbox.permissions({ narrow: rights }, { deny: ['vault'] });
    const client = await connect(sandbox, { args: ['--permissions', file, '--client', 'narrow'] });
    const isClosed = (name: string) =>
      /(^|[\t/])(vault\/|fixed$|quiet$|link$|\.git(ignore|modules|attributes)$)/.test(name);
    const closedPart = () => {
      const { git, files } = stateOf(sandbox);
      const copies = Object.entries(files).filter(([name, content]) => !isClosed(name) && content.includes(marker));
      const entries = git.filter((line) => line.includes('\t') && isClosed(line)).map((line) => line.slice(2));
      return { entries, files: Object.entries(files).filter(([name]) => isClosed(name)), copies };
    };
    const start = closedPart();
    const story: string[] = [];
    for (const { look, line, input, edit } of stepsOf(seed, random)) {
      if (edit) await client.call('write', { ...edit, overwrite: true });
      if (edit) story.push(`>${edit.path}`);
      const seen = await inspect(client, sandbox, look, story);
      expect(JSON.stringify(seen.result), seen.why).not.toContain(marker);
      expect(seen.error?.code, seen.why).not.toBe('server_error');
      story.push(line);
      counts.changing++;
      const { result, error, text } = await client.call('execute_git', { args: words(line), cwd: 'app', stdin: input });
      const why = `${story.join('; ')}\n${text}`;
      expect(JSON.stringify(result), why).not.toContain(marker);
      expect(error?.code, why).not.toBe('server_error');
      expect(closedPart(), why).toEqual(start);
    }
  },
  180_000,
);
