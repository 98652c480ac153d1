/** A JSON Lines file that entries are appended to, and that says when they are safely on disk. */
import { fstatSync, type Stats } from 'node:fs';
import { type FileHandle, open, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { objectIn } from '#contract/json-object';

const BUFFER_CHARACTERS = 1_000_000;

/** Longer than any entry's line. */
const TAIL_BYTES = 8_000_000;
const LINE_START = '{"position":';

const isSameFile = (one: Stats, other?: Stats): boolean =>
  one.dev === other?.dev && one.ino === other.ino;

export class Archive {
  readonly #path: string;
  readonly #file: FileHandle;
  #buffer = '';
  /** Stays rejected once a write has failed, so that nothing after it passes for saved. */
  #writing: Promise<unknown> | undefined;

  private constructor(path: string, file: FileHandle) {
    this.#path = path;
    this.#file = file;
  }

  static async open(path: string): Promise<Archive> {
    const refusal = new Error(`${path} must be a file on disk, other than standard output`);
    if (path === '-') throw refusal;
    const file = await open(path, 'a+', 0o600);
    const stats = await file.stat();
    if (!stats.isFile() || isSameFile(stats, fstatSync(process.stdout.fd))) throw refusal;
    // A new file is not safe until its folder is. Windows cannot open a folder, and needs no such step.
    const folder = await open(dirname(path), 'r').catch(() => undefined);
    await folder?.sync().finally(() => folder.close());
    return new Archive(path, file);
  }

  async append(line: string): Promise<void> {
    this.#buffer += `${line}\n`;
    if (this.#buffer.length >= BUFFER_CHARACTERS) await this.sync();
  }

  async sync(): Promise<void> {
    const text = this.#buffer;
    this.#buffer = '';
    if (text) {
      // The last line is mended only once an entry arrives, which shows that no other run is writing it.
      this.#writing ??= mendLastLine(this.#file);
      this.#writing = this.#writing.then(() => this.#write(text));
    }
    await this.#writing;
  }

  async #write(text: string): Promise<void> {
    await this.#file.appendFile(text);
    await this.#file.datasync();
    if (!isSameFile(await this.#file.stat(), await stat(this.#path).catch(() => undefined)))
      throw new Error(`${this.#path} was moved or deleted; run again to go on in a new file`);
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}

/** Half an entry is left by a crash. It was never committed, so it is cut off and comes again. */
async function mendLastLine(file: FileHandle): Promise<void> {
  const { size } = await file.stat();
  const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
  await file.read(tail, 0, tail.length, size - tail.length);
  const last = tail.subarray(tail.lastIndexOf('\n') + 1);
  if (last.length === 0) return;
  const isHalfAnEntry =
    LINE_START.startsWith(last.toString('utf8', 0, LINE_START.length)) && !objectIn(String(last));
  await (isHalfAnEntry ? file.truncate(size - last.length) : file.appendFile('\n'));
}
