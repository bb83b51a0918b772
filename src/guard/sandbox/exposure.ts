import path from 'node:path';
import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { childOf } from '../../base/paths.ts';
import { stampOf, type Stamp } from '../../base/stamp.ts';
import type { Policy } from '../../policy/policy.ts';
import { looksSecret } from '../../policy/secrets.ts';
import { startOf } from '../../system/descriptor.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { childrenOf } from '../visibility.ts';

/** A hidden file or folder that no mount covers. */
export interface Uncovered {
  path: string;
  /** One token of a secret makes a file a copy, where it otherwise takes all lines. Of a config, only credentials count. */
  kind: 'secret' | 'denied' | 'git config';
  /** Whether it came with a new folder, as the sample keys of a package do. What came with it is then no copy. */
  isUnpacked: boolean;
  /** For the target of a new link, which the policy does not know as hidden. What it held until then was open. */
  sinceMs?: number;
}

/** What one hidden file held at one time. */
interface Version {
  changedMs: number;
  /** If its lines are so common that only a file of this size is taken for a copy. */
  size?: number;
  lines: string[];
  tokens: string[];
}

/** The start of `NAME=value`, `"name": "value"` and the like. */
const settingName = /^(?:export )?["']?[\w.-]+["']?\s*[=:]\s*(?=[^=])/;
const words = /[\w+-]{8,}/g;
const template = /(^|[-_.])(example|sample|template|dist)(\.|$)/i;

/** The lines that could give a secret, without comments and punctuation. */
function settingsIn(text: string): string[] {
  const lines = text.split(/[\n\0]/).map((line) => line.trim().replace(/,$/, ''));
  return lines.filter((line) => /^(?!#|-----).*\w{4}/.test(line));
}

/**
 * The hidden content that a running program could have read, and so what its client may not be given. The system does
 * not tell who made a file. So where the program may have made it, this only catches accidents: whole lines, and words
 * that look like keys.
 */
export class Exposure {
  /** Why no output at all may be shown. */
  cause: string | undefined;
  readonly #uncovered = new Map<string, Uncovered>();
  readonly #stamps = new Map<string, Stamp>();
  readonly #versions: Version[] = [];
  readonly #lines = new Set<string>();
  readonly #keys = new Set<string>();

  /** `given` is all the text of the call, which is no news to the client. */
  constructor(
    private readonly policy: Policy,
    private readonly given: string,
  ) {}

  get isEmpty(): boolean {
    return this.cause === undefined && this.#lines.size === 0;
  }

  has(real: string): boolean {
    return this.#uncovered.has(real);
  }

  add(entry: Uncovered): void {
    if (!this.has(entry.path)) this.#uncovered.set(entry.path, entry);
    this.#read(this.#uncovered.get(entry.path)!);
  }

  /** Takes in what they hold by now. */
  refresh(): void {
    for (const entry of this.#uncovered.values()) this.#read(entry);
  }

  screen(output: string): string {
    if (this.cause !== undefined) return '';
    if (this.isEmpty) return output;
    return output
      .replace(/^.+$/gm, (line) => (formsOf(line).some((form) => this.#lines.has(form)) ? '\0' : line))
      .replace(words, (word) => (this.#keys.has(word) ? '[withheld]' : word))
      .replace(/^\0(\n\0)*$/gm, '[withheld: the content of a file that this client may not read]');
  }

  /** Whether any file could be a copy. */
  get mayHaveCopies(): boolean {
    return this.#versions.length > 0;
  }

  /** Whether a file holds hidden content that was there before the file was written. */
  isCopy(real: string): boolean {
    const stats = lstatOrNone(real);
    const older = stats?.isFile() ? this.#versions.filter(({ changedMs }) => changedMs <= stats.ctimeMs) : [];
    if (older.length === 0) return false;
    const text = startOf(real, Math.min(stats!.size, limits.screenedBytes)).toString();
    const parts = new Set(text.split(/[\n\0]/).flatMap((line) => [...formsOf(line), ...(line.match(words) ?? [])]));
    const isHeld = (part: string): boolean => parts.has(part);
    return older.some(
      ({ lines, tokens, size = stats!.size }) => (size === stats!.size && lines.every(isHeld)) || tokens.some(isHeld),
    );
  }

  #read({ path: top, kind, isUnpacked, sinceMs }: Uncovered): void {
    // A new virtual environment called `.env` looks like a secret for a moment.
    if (sinceMs === undefined && this.policy.allows('read', top)) return;
    const queue = [top];
    for (const real of queue) {
      const stats = lstatOrNone(real);
      if (stats?.isDirectory()) for (const { name } of entriesOf(real)) queue.push(childOf(real, name));
      if (!stats?.isFile() || stats.ctimeMs < (sinceMs ?? 0) || this.#stamps.get(real) === stampOf(stats)) continue;
      if (
        stats.size > limits.screenedBytes ||
        this.#lines.size + this.#keys.size + queue.length > limits.screenedLines
      ) {
        this.cause ??= 'more has appeared that this client may not read than can be looked for in it';
        return;
      }
      this.#stamps.set(real, stampOf(stats));
      const known = new Set(templatesBeside(real, stats.ctimeMs).flatMap(linesOf));
      const isNews = (text: string): boolean => !known.has(text) && !this.given.includes(text);
      const lines = linesOf(real).filter(
        (line) => isNews(line) && (kind !== 'git config' || looksSecret(Buffer.from(line), 'config')),
      );
      const values = lines.map((line) => line.replace(settingName, '').replace(/^["']|["']$/g, ''));
      // A plain word, such as `localhost`, says nothing.
      const telling = values.filter((value) => value.length >= 6 && !/^[a-z]+$/.test(value) && isNews(value));
      const found = values
        .flatMap((value) => value.match(words) ?? [])
        .filter((word) => /\d/.test(word) && /[a-z]/i.test(word) && isNews(word));
      for (const line of lines) this.#lines.add(line);
      for (const word of found) this.#keys.add(word);
      const tokens = kind === 'secret' ? found.filter((word) => /[a-z\d]{12}/i.test(word)) : [];
      const size = telling.length > 0 ? undefined : stats.size;
      if (lines.length > 0 && !isUnpacked) this.#versions.push({ changedMs: stats.ctimeMs, size, lines, tokens });
    }
  }
}

/** A line, and what follows a label such as `grep` or `cat -n` puts first. */
function formsOf(line: string): string[] {
  const forms = [line.trim().replace(/,$/, '')];
  for (let label = 0; label < 3; label++) forms.push(forms.at(-1)!.replace(/^[^\s:=]*[\s:=]+/, ''));
  return forms;
}

function entriesOf(folder: string): ReturnType<typeof childrenOf> {
  return unlessFailing(() => childrenOf(folder)) ?? [];
}

function linesOf(real: string): string[] {
  return settingsIn(startOf(real, Math.min(lstatOrNone(real)?.size ?? 0, limits.screenedBytes)).toString());
}

/** Such as the `.env.example` that `.env` was made from. A generator may write it a moment after. */
function templatesBeside(real: string, changedMs: number): string[] {
  if (!/env/i.test(path.basename(real))) return [];
  return entriesOf(path.dirname(real))
    .filter(({ name, type }) => type === 'file' && /env/i.test(name) && template.test(name))
    .map(({ name }) => childOf(path.dirname(real), name))
    .filter((each) => each !== real && (lstatOrNone(each)?.ctimeMs ?? Infinity) <= changedMs + 20);
}
