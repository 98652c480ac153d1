import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const CHUNK_CHARACTERS = 65_536;

/** A list that is kept on disk, in a file that has no name, and so vanishes with the process. */
export class Spool<Item> {
  #file: FileHandle | undefined;
  readonly #chunkBytes: number[] = [];
  #unwritten = '';

  /** Takes the item as JSON. */
  async push(json: string): Promise<void> {
    this.#unwritten += this.#unwritten ? `,${json}` : json;
    if (this.#unwritten.length < CHUNK_CHARACTERS) return;
    this.#file ??= await openNameless();
    await this.#file.appendFile(this.#unwritten);
    this.#chunkBytes.push(Buffer.byteLength(this.#unwritten));
    this.#unwritten = '';
  }

  async *chunks(): AsyncGenerator<Item[]> {
    let position = 0;
    for (const bytes of this.#chunkBytes) {
      const { buffer } = await (this.#file as FileHandle).read(
        Buffer.alloc(bytes),
        0,
        bytes,
        position,
      );
      position += bytes;
      yield JSON.parse(`[${buffer}]`);
    }
    yield JSON.parse(`[${this.#unwritten}]`);
  }

  async close(): Promise<void> {
    await this.#file?.close();
  }
}

async function openNameless(): Promise<FileHandle> {
  const path = join(tmpdir(), `deckard-${randomUUID()}`);
  const file = await open(path, 'ax+', 0o600);
  await unlink(path);
  return file;
}
