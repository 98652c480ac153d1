import type * as z from 'zod/mini';
import type { CallName } from './calls.ts';
import { compiled } from './compiled.ts';
import { ApiError } from './errors.ts';
import { grouped } from './fields.ts';
import { countContainers } from './json-tokens.ts';
import { LIMITS } from './limits.ts';
import { findRoundedPayload } from './rounded-numbers.ts';
import { CALLS, type Request } from './schemas.ts';

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a finite number',
  object: 'a JSON object',
  string: 'a string',
};

/** A shorter body is not worth compiling a schema for. */
const BATCH_CHARACTERS = 1000;

/** Collecting the faults of 10,000 items would overflow the stack. zod takes `abortEarly`, but does not document it. */
const TO_FIRST_FAULT = { error: explainType, abortEarly: true };

/** Reads a request body into its canonical form, or throws the ApiError for its first fault. */
export function parseRequest<Name extends CallName>(
  name: Name,
  body: string,
  maxContainers: number = LIMITS.bodyContainers,
): Request<Name> {
  // Trimming also drops a byte-order mark, which JavaScript counts as white space.
  const text = body.trimStart() || '{}';
  refuseCrowded(text, maxContainers);
  const { request, takesPayloads } = CALLS[name];
  const schema = text.length > BATCH_CHARACTERS ? compiled(request) : request;
  const result = schema.safeParse(parseJson(text), TO_FIRST_FAULT);
  if (!result.success) throw toApiError(result.error.issues[0] as z.core.$ZodIssue);
  if (takesPayloads) refuseRoundedPayloads(text);
  return result.data as Request<Name>;
}

function refuseCrowded(text: string, most: number): void {
  if (text.length <= most || countContainers(text) <= most) return;
  throw new ApiError(
    'too_large',
    `the body is over the limit of ${grouped(most)} objects and lists`,
  );
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the body, so only the position is passed on.
    const position = /at position \d+/.exec(String(error))?.[0];
    const where = position ? ` (${position})` : '';
    throw new ApiError('invalid_argument', `the body is not valid JSON${where}`);
  }
}

function explainType(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_value')
    return `must be one of ${issue.values.filter(Boolean).join(', ')}`;
  if (issue.code === 'too_big') return `must not be over ${issue.maximum}`;
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.input === undefined) return 'is required';
  return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
}

function toApiError(issue: z.core.$ZodIssue): ApiError {
  const steps = issue.path.map((step) =>
    typeof step === 'number' ? `[${step}]` : `.${String(step)}`,
  );
  const field = steps.length ? steps.join('').slice(1) : null;
  const code = issue.code === 'custom' && issue.params?.tooLarge ? 'too_large' : 'invalid_argument';
  return new ApiError(code, `${field ?? 'the body'} ${issue.message}`, field);
}

function refuseRoundedPayloads(text: string): void {
  const index = findRoundedPayload(text);
  if (index === -1) return;
  const field = `messages[${index}].payload`;
  throw new ApiError(
    'invalid_argument',
    `${field} holds a number that a 64-bit float would round; send it as a string`,
    field,
  );
}
