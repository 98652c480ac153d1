/** Runs scripts on a Lua that is compiled to WebAssembly. One interpreter serves every cache of the process. */
import { createHash } from 'node:crypto';
import { LuaFactory } from 'wasmoon';
import { luaFile } from '../redis/lua-files.ts';
import type { Transport } from '../redis/transport.ts';
import type { CommandReply, Keyspace } from './keyspace.ts';

/** Crossing into Lua is costly, so a list crosses as one string. These marks are in no script's text. */
const ITEM = '\x02';
const NIL = '\x03';

interface Interpreter {
  load(sha: string, source: string): void;
  run(sha: string, keyspace: Keyspace, keys: string[], args: string[]): string[];
}

const pack = (items: (string | null)[]): string =>
  items.reduce<string>((packed, item) => packed + ITEM + (item ?? NIL), '');

const unpack = (packed: string): string[] => packed.split(ITEM).slice(1);

/** A count crosses as it is, and a single value as a list that starts with NIL. */
function packReply(reply: CommandReply): string | number {
  if (typeof reply === 'number') return reply;
  return Array.isArray(reply) ? pack(reply) : NIL + pack([reply]);
}

async function startInterpreter(): Promise<Interpreter> {
  const lua = await new LuaFactory().createEngine({ enableProxy: false });
  let current: Keyspace;
  lua.global.set('run_command', (packed: string) => packReply(current.run(unpack(packed))));
  lua.doStringSync(luaFile('embedded/host'));
  const runScript = lua.global.get('run_script');
  return {
    load: lua.global.get('load_script'),
    run(sha, keyspace, keys, args) {
      current = keyspace;
      return unpack(runScript(sha, pack(keys).toWellFormed(), pack(args).toWellFormed()));
    },
  };
}

let starting: Promise<Interpreter> | undefined;

export async function embeddedTransport(keyspace: Keyspace): Promise<Transport> {
  starting ??= startInterpreter();
  const interpreter = await starting;
  return {
    scriptHeader: '',
    async send(command, script, keys, args) {
      const sha = command === 'EVAL' ? createHash('sha1').update(script).digest('hex') : script;
      if (command === 'EVAL') interpreter.load(sha, script);
      return interpreter.run(sha, keyspace, keys, args);
    },
    close: async () => {},
  };
}
