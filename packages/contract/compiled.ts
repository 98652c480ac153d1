import * as z from 'zod/mini';

const twins = new WeakMap<z.ZodMiniType, z.ZodMiniType>();

/** The same schema, several times quicker. Compiling takes milliseconds, so it waits for a first use. */
export function compiled<Schema extends z.ZodMiniType>(schema: Schema): Schema {
  if (!twins.has(schema)) twins.set(schema, z.compile(schema, { strict: true }));
  return twins.get(schema) as Schema;
}
