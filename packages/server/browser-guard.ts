/** Keeps web pages that the user happens to have open from driving the queue. */
import type { IncomingHttpHeaders } from 'node:http';
import { ApiError } from '#contract';
import { isLoopback } from '#runtime/loopback';

const parse = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);

/**
 * The Origin header shows a post from another site, and the Host header shows a site that has pointed its
 * own name at this machine. Beyond loopback the server cannot know its names, and relies on its token.
 */
export function refuseOtherSites({ host, origin }: IncomingHttpHeaders, listensOn: string): void {
  const target = parse(`http://${host}`);
  if (isLoopback(listensOn) && !(target && isLoopback(target.hostname))) {
    throw new ApiError('permission_denied', 'the Host header must name a loopback address');
  }
  if (origin !== undefined && (!target || parse(origin)?.host !== target.host)) {
    throw new ApiError('permission_denied', 'requests from another Origin are refused');
  }
}
