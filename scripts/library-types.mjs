// Writes the library's declarations: src/engine/api.ts as it is, and each tool's types from the schemas that it publishes.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';

function typeOf({ type, enum: values, items, properties, required = [] }, indent) {
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ');
  if (items) return `Array<${typeOf(items, indent)}>`;
  if (type !== 'object') return type === 'integer' ? 'number' : type;
  const fields = Object.entries(properties ?? {}).flatMap(([name, field]) => [
    ...(field.description ? [`/** ${field.description.replaceAll('*/', '*\u200d/')} */`] : []),
    `${name}${required.includes(name) ? '' : '?'}: ${typeOf(field, `${indent}  `)};`,
  ]);
  return properties
    ? `{\n${fields.map((line) => `${indent}  ${line}\n`).join('')}${indent}}`
    : 'Record<string, unknown>';
}

export async function writeLibraryTypes(project) {
  const read = (file) => readFileSync(path.join(project, file), 'utf8');
  const scratch = mkdtempSync(path.join(tmpdir(), 'scopefs-build-'));
  const { open } = createRequire(import.meta.url)(path.join(project, 'dist/library.cjs'));
  // With these rights, every tool is offered.
  const files = await open({ roots: [scratch], exec: [process.execPath], stateFolder: path.join(scratch, 'state') });
  const tools = files.tools().map(({ name, description, inputSchema, outputSchema }) => {
    const properties = { arguments: inputSchema, result: outputSchema };
    return [name, { type: 'object', description, properties, required: Object.keys(properties) }];
  });
  await files.close();
  rmSync(scratch, { recursive: true });

  const all = { type: 'object', properties: Object.fromEntries(tools), required: tools.map(([name]) => name) };
  const declarations = `${read('src/engine/api.ts')}
export interface Tools ${typeOf(all, '')}

${/export type ErrorCode[^;]*;/.exec(read('src/base/errors.ts'))[0]}

export declare class ScopeError extends Error {
  readonly code: ErrorCode;
  readonly details: Record<string, unknown>;
}

export declare function open(options?: OpenOptions): Promise<Files<Tools>>;
`;
  writeFileSync(path.join(project, 'dist/library.d.cts'), declarations);
}
