import type { IncomingMessage } from 'node:http';
import { type GatewayResult, textReply } from '#api';

const TYPES: Record<string, string> = {
  '/': 'text/html',
  '/console.css': 'text/css',
  '/console.js': 'text/javascript',
  '/icon.svg': 'image/svg+xml',
  '/target': 'text/plain',
};

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

let files: Promise<Record<string, string>> | undefined;

const pathOf = ({ url = '' }: IncomingMessage): string => url.split('?', 1)[0] as string;

const isForPage = (request: IncomingMessage): boolean =>
  (request.method === 'GET' || request.method === 'HEAD') && Object.hasOwn(TYPES, pathOf(request));

/** The page's own files hold no data, so anyone may have them. */
export const isPublic = (request: IncomingMessage): boolean =>
  isForPage(request) && pathOf(request) !== '/target';

/** Undefined if the request is not for one of the console's files. */
export function consolePage(
  request: IncomingMessage,
  target: string,
): Promise<GatewayResult> | undefined {
  if (!isForPage(request)) return undefined;
  const path = pathOf(request);
  files ??= import('./files.ts').then(({ consoleFiles }) => consoleFiles());
  return files.then((texts) => {
    const reply = textReply(texts[path] ?? target, `${TYPES[path]}; charset=utf-8`);
    Object.assign(reply.headers, {
      'content-security-policy': POLICY,
      'cross-origin-opener-policy': 'same-origin',
      'cross-origin-resource-policy': 'same-origin',
      'referrer-policy': 'same-origin',
    });
    return reply;
  });
}
