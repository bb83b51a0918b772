import type * as z from 'zod';
import type { PublishedSchema } from './api.ts';

const published = new WeakMap<z.ZodType, PublishedSchema>();

export function publish(schema: z.ZodType): PublishedSchema {
  if (!published.has(schema)) {
    const { description } = schema;
    published.set(schema, { ...structureOf(schema), ...(description && { description }) });
  }
  return published.get(schema)!;
}

function structureOf(schema: z.ZodType): PublishedSchema {
  switch (schema.def.type) {
    case 'optional':
    case 'default':
      return publish((schema as z.ZodOptional<z.ZodType>).unwrap());
    case 'string':
    case 'boolean':
      return { type: schema.def.type };
    case 'number':
      return { type: (schema as z.ZodNumber).format === 'safeint' ? 'integer' : 'number' };
    case 'enum':
      return { type: 'string', enum: (schema as z.ZodEnum).options.map(String) };
    case 'array':
      return { type: 'array', items: publish((schema as z.ZodArray<z.ZodType>).element) };
    case 'record':
      return { type: 'object' };
    case 'object': {
      const fields = Object.entries<z.ZodType>((schema as z.ZodObject).shape);
      const required = fields
        .filter(([, field]) => !['optional', 'default'].includes(field.def.type))
        .map(([name]) => name);
      const properties = Object.fromEntries(fields.map(([name, field]) => [name, publish(field)]));
      return { type: 'object', properties, ...(required.length > 0 && { required }) };
    }
    default:
      throw new Error(`A zod ${schema.def.type} has no form that every host accepts.`);
  }
}
