import type * as z from 'zod';
import { invalidRequest } from '../base/errors.ts';
import { abridge, didYouMean, parseJsonIfValid } from '../base/text.ts';
import { globSeparator } from '../policy/selector.ts';
import { aliasOf } from '../tools/aliases.ts';
import type { Arguments, Tool } from '../tools/tool.ts';
import type { PublishedSchema } from './api.ts';
import { publish } from './published-schema.ts';

/** A model's arguments under their own names and types. An empty optional value counts as none. */
export function normalizeArguments(tool: Tool, given: Arguments): Arguments {
  // Gemini CLI adds this to every call, for its own scheduling.
  const { wait_for_previous: _, ...raw } = given;
  return normalizeObject(tool.reshape?.(raw) ?? raw, publish(tool.input), tool.name);
}

export function validateArguments(tool: Tool, args: Arguments): Arguments {
  const parsed = tool.input.safeParse(args);
  if (parsed.success) return parsed.data;
  const faults = tool.input.safeParse(args, { reportInput: true }).error!.issues.slice(0, 5).map(describeIssue);
  throw invalidRequest(`${faults.join('; ')}. Correct the arguments and call ${tool.name} again.`);
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const name = issue.path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  return `\`${name.slice(1)}\`${issue.input === undefined ? ' is required' : `: ${issue.message}`}`;
}

function normalizeObject(raw: Arguments, schema: PublishedSchema, owner: string): Arguments {
  const known = schema.properties ?? {};
  const args: Arguments = {};
  for (const [given, value] of Object.entries(raw)) {
    const name = Object.hasOwn(known, given) ? given : aliasOf(given, known);
    if (name === undefined) {
      const names = Object.keys(known);
      throw invalidRequest(
        `${owner} has no argument "${abridge(given, 80)}".${didYouMean(given, names)} It takes: ${names.join(', ')}.`,
      );
    }
    if (value == null || (value === '' && !schema.required?.includes(name))) continue;
    if (name in args) throw invalidRequest(`\`${name}\` is given twice, under two names. Keep one.`);
    args[name] = normalizeValue(value, known[name]!, name);
  }
  return args;
}

/** Only what is not declared a string is converted, so content never is. */
function normalizeValue(raw: unknown, schema: PublishedSchema, name: string): unknown {
  if (name === 'glob' && isListOfStrings(raw)) return raw.join(globSeparator) || undefined;
  if (schema.type === 'string') return raw;
  const read = typeof raw === 'string' ? readAs(raw, schema) : raw;
  const isLoneItem = typeof raw === 'string' && schema.items?.type === 'string' && !isListOfStrings(read);
  const value = isLoneItem ? [raw] : read;
  if (Array.isArray(value))
    return schema.items ? value.map((item) => normalizeValue(item, schema.items!, `An item of ${name}`)) : value;
  const isObject = typeof value === 'object' && value !== null;
  return isObject && schema.properties ? normalizeObject(value as Arguments, schema, name) : value;
}

function isListOfStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

function readAs(text: string, { type }: PublishedSchema): unknown {
  try {
    return JSON.parse(type === 'boolean' ? text.toLowerCase() : text);
  } catch {
    // Validation names the type that was expected.
    return text;
  }
}

/** A call's arguments, from an object or its JSON. */
export function argumentsIn(given: unknown): Arguments {
  const args = typeof given === 'string' ? parseJsonIfValid(given.trim()) : (given ?? {});
  if (typeof args === 'object' && args !== null && !Array.isArray(args)) return args as Arguments;
  throw invalidRequest('The arguments are not JSON of one object. Write them as {"path": "a.txt"}.');
}
