/** One HTTP request per call, and every way that it can fail as a DeckardError. */
import type { CallName, ErrorCode, ErrorReply, Info, Reply, Request } from '#contract';
import { type Camel, toCamelCase } from './camel-case.ts';
import { DeckardError } from './errors.ts';

/** A little over the gateway's own limit, so that its answer comes first. */
const DEFAULT_TIMEOUT_MS = 31_000;

/** For the gateway's own refusals, which are not in the service's form. */
const CODES_BY_STATUS: Record<number, ErrorCode> = {
  401: 'unauthenticated',
  403: 'permission_denied',
  404: 'unknown_route',
  413: 'too_large',
  429: 'unavailable',
};

export interface ConnectionOptions {
  /** Default: DECKARD_URL. */
  url?: string;
  /** A bearer token. Default: DECKARD_TOKEN. */
  token?: string;
  timeoutMs?: number;
  /** In place of the global one: to sign requests, for example. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export class Connection {
  readonly #url: string;
  readonly #options: ConnectionOptions;

  constructor(options: ConnectionOptions = {}) {
    const { url = process.env.DECKARD_URL, token = process.env.DECKARD_TOKEN } = options;
    if (!url || !/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      const message = 'url, or DECKARD_URL, must be an address such as http://127.0.0.1:8080';
      throw new DeckardError('invalid_argument', message, { field: 'url' });
    }
    // fetch would quote it in its own error.
    if (token && !/^[!-~]+$/.test(token)) {
      const message = 'token, or DECKARD_TOKEN, must be printable ASCII without spaces';
      throw new DeckardError('invalid_argument', message, { field: 'token' });
    }
    this.#url = url.replace(/\/+$/, '');
    this.#options = { ...options, token };
  }

  call<Name extends CallName>(
    name: Name,
    request: Camel<Request<Name>>,
    { signal }: CallOptions = {},
  ): Promise<Camel<Reply<Name>>> {
    return this.#send(name, { method: 'POST', body: JSON.stringify(request) }, signal);
  }

  info({ signal }: CallOptions = {}): Promise<Info> {
    return this.#send('info', { method: 'GET' }, signal);
  }

  async #send<T>(name: string, init: RequestInit, signal: AbortSignal | undefined): Promise<T> {
    const { token, timeoutMs = DEFAULT_TIMEOUT_MS, fetch: send = fetch } = this.#options;
    signal?.throwIfAborted();
    // Not AbortSignal.any, which on Node 20 leaves a little behind on `signal` for every call.
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener('abort', abort);
    let status: number;
    let text: string;
    try {
      const response = await send(`${this.#url}/v1/${name}`, {
        ...init,
        headers: {
          'content-type': 'application/json',
          ...(token && { authorization: `Bearer ${token}` }),
        },
        signal: request.signal,
      });
      [status, text] = [response.status, await response.text()];
    } catch (cause) {
      signal?.throwIfAborted();
      const what = request.signal.aborted
        ? `gave no answer in ${timeoutMs} ms`
        : 'could not be reached';
      throw new DeckardError('unavailable', `${name}: ${new URL(this.#url).host} ${what}`, {
        cause,
      });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
    return replyOf(name, status, text) as T;
  }
}

function replyOf(name: string, status: number, text: string): unknown {
  const body = parseObject(text);
  if (status === 200 && body) return toCamelCase(body);
  const { error } = (body ?? {}) as Partial<ErrorReply>;
  if (error?.code) throw new DeckardError(error.code, `${name}: ${error.message}`, error);
  const code = CODES_BY_STATUS[status] ?? (status >= 500 ? 'unavailable' : 'internal');
  throw new DeckardError(
    code,
    `${name}: got status ${status} from something other than the service`,
  );
}

function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}
