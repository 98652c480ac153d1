import { readMessages } from '../../packages/cli/input/messages.ts';

/** A file's messages; or else its error, and how many came before that. */
export async function read(file: string | Buffer, options = {}, chunkBytes = 7) {
  async function* chunks() {
    const bytes = Buffer.from(file);
    for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
  }
  const messages = [];
  try {
    for await (const message of readMessages(chunks(), { queue: 'q' }, options))
      messages.push(message);
    return messages;
  } catch (error) {
    return { before: messages.length, error: error.message };
  }
}
