import * as z from 'zod/mini';

const compiledSchemas = new WeakMap<z.ZodMiniType, z.ZodMiniType>();

/** The same schema, several times quicker. Compiling takes milliseconds, so it waits for a first use. */
export function compiled<Schema extends z.ZodMiniType>(schema: Schema): Schema {
  if (!compiledSchemas.has(schema))
    compiledSchemas.set(schema, z.compile(schema, { strict: true }));
  return compiledSchemas.get(schema) as Schema;
}
