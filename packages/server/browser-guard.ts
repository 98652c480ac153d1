/** Keeps web pages that the user happens to have open from driving the queue. */
import type { IncomingHttpHeaders } from 'node:http';
import { ApiError } from '#contract';
import { isLoopback } from '#runtime';

const parse = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);

/**
 * A page can post to any address, which the Origin gives away, or point its own name at this machine,
 * which the Host does. Beyond loopback the server has names it cannot know, and a token instead.
 */
export function refuseForeign({ host, origin }: IncomingHttpHeaders, listensOn: string): void {
  const target = parse(`http://${host}`);
  if (isLoopback(listensOn) && !(target && isLoopback(target.hostname))) {
    throw new ApiError('permission_denied', 'the Host header must name a loopback address');
  }
  if (origin !== undefined && (!target || parse(origin)?.host !== target.host)) {
    throw new ApiError('permission_denied', 'requests from another Origin are refused');
  }
}
