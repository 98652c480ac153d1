/** The function that `addRelay` deploys, and the signing key of `deckard relay`. */
import { Deckard, type LambdaWorker } from '#client';
import { ON_RETURN } from '#client/worker/verdicts';
import { lambdaFunction } from '#relay/lambda-function';
import { relayTo } from '#relay/relay';
import { SECRET_FORM, signingKeyOf, webhook } from '#relay/webhook';
import { createLog } from '#telemetry/log';
import { Secret } from './secrets.ts';
import { missing, SettingsError, Variables } from './variables.ts';

const SECRET_MAX_AGE_MS = 60_000;

/** Beyond the recipient's own time, for reading a secret and signing. */
const HANDLER_MARGIN_MS = 5000;

function keyOf(secret: string, name = 'it'): Buffer {
  const key = signingKeyOf(secret);
  if (!key) throw new SettingsError(`${name} must be ${SECRET_FORM}`);
  return key;
}

export function readSigningKey(): Buffer | undefined {
  const secret = new Variables(process.env).text('DECKARD_RELAY_SECRET');
  return secret === undefined ? undefined : keyOf(secret, 'DECKARD_RELAY_SECRET');
}

function secretOf<T>(
  id: string | undefined,
  neededBy: string,
  open: (text: string) => T,
): Secret<T> | undefined {
  const log = createLog({ debug: false, logType: 'json' });
  return id === undefined
    ? undefined
    : new Secret({ id, neededBy, open, log, maxAgeMs: SECRET_MAX_AGE_MS, mayGoStale: true });
}

export function relayFunction(): LambdaWorker {
  const variables = new Variables(process.env);
  const required = <T>(name: string, read: (name: string) => T | undefined): T =>
    read(name) ?? missing(name, 'for a relay');
  const to = required('DECKARD_RELAY_TO', (name) => variables.text(name));
  const onReturn = variables.choice('DECKARD_RELAY_ON_RETURN', ON_RETURN);
  const timeoutMs = required('DECKARD_RELAY_TIMEOUT', (name) => variables.durationMs(name));
  const concurrency = variables.integer('DECKARD_RELAY_CONCURRENCY', 1, 1000);
  const key = secretOf(variables.text('DECKARD_RELAY_SECRET_ID'), 'signing secret', keyOf);
  const token = secretOf(variables.text('DECKARD_TOKEN_SECRET_ID'), 'token', (text) => text.trim());

  const recipient = to.startsWith('arn:')
    ? lambdaFunction(to, timeoutMs, variables.text('AWS_ENDPOINT_URL'))
    : webhook(to, timeoutMs, async () => key?.read());
  const options = { concurrency, onReturn, handlerMs: timeoutMs + HANDLER_MARGIN_MS };
  const deckard = token ? undefined : new Deckard();
  return async (event, context) => {
    // A secret that cannot be read fails the invocation here, before it can cost any message an attempt.
    await key?.read();
    const client = deckard ?? new Deckard({ token: await token?.read() });
    return client.lambdaWorker(options, relayTo(recipient))(event, context);
  };
}
