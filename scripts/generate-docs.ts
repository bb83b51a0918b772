// Rewrites the parts of the manual that come from the source. With --check it only says whether they are current.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { DAY, limitTable, MINUTE, SECOND } from '../src/base/limits.ts';
import { formatBytes } from '../src/base/text.ts';
import { helpText } from '../src/cli/commands.ts';
import type { PublishedSchema } from '../src/engine/api.ts';
import { publish } from '../src/engine/published-schema.ts';
import { ambiguous, protection } from '../src/policy/protection.ts';
import { permissionsFileSchema } from '../src/policy/schema.ts';
import { tools } from '../src/tools/index.ts';

const project = path.dirname(import.meta.dirname);
const table = (heading: string[], rows: string[][]) =>
  [heading, heading.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

function argumentRows({ properties = {}, required = [] }: PublishedSchema, prefix = ''): string[][] {
  return Object.entries(properties).flatMap(([name, field]) => {
    const type =
      field.enum?.map((value) => `\`${value}\``).join(', ') ?? (field.items ? `${field.items.type}[]` : field.type);
    const row = [
      `\`${prefix}${name}\``,
      `${type}${required.includes(name) ? ', required' : ''}`,
      field.description ?? '',
    ];
    return [row, ...argumentRows(field.items ?? {}, `${name}[].`)];
  });
}

function shapeOf({ properties, required = [], items }: PublishedSchema): string {
  if (items) return `[${shapeOf(items)}]`;
  const fields = Object.entries(properties ?? {}).map(
    ([name, field]) => `${name}${required.includes(name) ? '' : '?'}${shapeOf(field)}`,
  );
  return fields.length > 0 ? `{${fields.join(', ')}}` : '';
}

function toolReference(): string {
  return tools
    .map(({ name, description, input, output }) =>
      [
        `### \`${name}\``,
        description,
        table(['Argument', 'Type', 'Meaning'], argumentRows(publish(input))),
        `Result: \`${shapeOf(publish(output()))}\``,
      ].join('\n\n'),
    )
    .join('\n\n');
}

function formatLimit(name: string, value: number): string {
  if (name.endsWith('Bytes')) return value % 1000 === 0 ? `${value.toLocaleString('en')} bytes` : formatBytes(value);
  if (!name.endsWith('Ms')) return value.toLocaleString('en');
  const [size, unit] = (
    [
      [DAY, 'days'],
      [60 * MINUTE, 'hours'],
      [MINUTE, 'min'],
      [SECOND, 's'],
      [1, 'ms'],
    ] as const
  ).find(([each]) => value % each === 0 && value > each)!;
  return `${value / size} ${unit}`;
}

function limitReference(): string {
  const rows = Object.entries(limitTable).flatMap(([area, limits]) =>
    Object.entries(limits).map(([name, [value, bounds]]) => [area, bounds, formatLimit(name, value)]),
  );
  return table(['Area', 'What', 'Limit'], rows);
}

const codeList = (patterns: readonly string[]) => patterns.map((pattern) => `\`${pattern}\``).join(', ');
const sections: Record<string, string> = {
  tools: toolReference(),
  limits: limitReference(),
  help: `\`\`\`text\n${helpText()}\n\`\`\``,
  unreadable: codeList(protection.unreadable),
  keys: codeList(ambiguous.key),
  configs: codeList(ambiguous.config),
  envs: codeList(ambiguous.env),
  unwritable: codeList(protection.unwritable),
};

const read = (file: string) => fs.readFileSync(path.join(project, file), 'utf8');
const schema = {
  title: 'scopefs permissions',
  ...z.toJSONSchema(permissionsFileSchema, { io: 'input', target: 'draft-7' }),
};
const wanted = new Map([['permissions.schema.json', `${JSON.stringify(schema, null, 2)}\n`]]);
for (const page of fs.readdirSync(path.join(project, 'docs')).map((name) => `docs/${name}`)) {
  wanted.set(
    page,
    read(page).replace(
      /(?<=<!-- generated: (\w+) -->\n)[^]*?(?=<!-- end -->)/g,
      (_, name: string) => `\n${sections[name]}\n\n`,
    ),
  );
}

for (const [file, text] of wanted) {
  if (text === read(file)) continue;
  if (process.argv.includes('--check')) {
    console.error(`${file} is out of date. Run: npm run docs`);
    process.exitCode = 1;
  } else fs.writeFileSync(path.join(project, file), text);
}
