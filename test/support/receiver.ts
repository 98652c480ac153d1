/** A server that a relay posts to. `answer` is given each post, and its response to end. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export const SIGNING_SECRET = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;

export async function startReceiver(answer = (_post, response) => response.end()) {
  const posts = [];
  const server = createServer(async (request, response) => {
    const post = { path: request.url, headers: request.headers, body: await text(request) };
    posts.push(post);
    answer(post, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    posts,
    remove: async () => server.close().closeAllConnections(),
  };
}
