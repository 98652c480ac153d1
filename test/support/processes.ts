import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from './programs.ts';

const START_TIMEOUT_MS = 90_000;

/** Below the range that the kernel hands out, where a client's socket could take it meanwhile. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 10_000);
    // A cluster node also listens 10,000 higher.
    if ((await isFree(port)) && (await isFree(port + 10_000))) return port;
  }
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer().on('error', () => resolve(false));
    probe.listen(port, '127.0.0.1', () => probe.close(() => resolve(true)));
  });
}

export async function waitFor<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = START_TIMEOUT_MS,
): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** A child process that can be killed and started again. */
export class Process {
  /** The latest of what it printed. */
  output = '';
  #child: ChildProcess | undefined;
  readonly #command: string[];
  readonly #ready: RegExp;
  readonly #env: NodeJS.ProcessEnv;

  constructor(command: string[], ready: RegExp, env: NodeJS.ProcessEnv = {}) {
    this.#command = command;
    this.#ready = ready;
    this.#env = env;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Resolves with the match for the line that says it is ready. */
  async start(): Promise<RegExpExecArray> {
    const [program, ...args] = this.#command;
    const child = spawn(program, args, { cwd: ROOT, env: { ...process.env, ...this.#env } });
    this.#child = child;
    this.output = '';
    let match: RegExpExecArray | null = null;
    let isClosed = false;
    const collect = (text) => {
      this.output = (this.output + text).slice(-200_000);
      match ??= this.#ready.exec(this.output);
    };
    child.stdout.on('data', collect);
    child.stderr.on('data', collect);
    const killOnExit = () => child.kill('SIGKILL');
    process.setMaxListeners(0).on('exit', killOnExit);
    child.on('close', () => {
      isClosed = true;
      process.off('exit', killOnExit);
    });
    return waitFor(program, () => {
      if (isClosed && !match)
        throw new Error(`Exit code ${child.exitCode}:\n${this.output.slice(-2000)}`);
      return match;
    });
  }

  signal(signal: NodeJS.Signals): void {
    this.#child?.kill(signal);
  }

  /** Resolves with the exit code. */
  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    const child = this.#child;
    if (!child) return null;
    if (child.exitCode === null && child.signalCode === null) {
      child.kill(signal);
      await once(child, 'close');
    }
    return child.exitCode;
  }
}
