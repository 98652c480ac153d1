/**
 * All that users' programs and scripts can name, as lists of facts about a built checkout.
 * A later release may add to a list, and may take nothing from it.
 */
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { busyDay } from '../support/busy-day.ts';
import { waitFor } from '../support/processes.ts';
import { commandOf, serverOf, whileServing } from './built.ts';
import { runtimeExports, typeExports } from './exports.ts';
import { routes } from './routes.ts';

const TASKS = ['TIMEOUT', 'UNLOCK', 'TTL', 'MAX_ELEMENTS', 'DLQ', 'METRICS', 'AUDIT', 'UPDATE'];
const DELAYS = TASKS.map((task) => `DECKARD_HOUSEKEEPER_TASK_${task}_DELAY`);

/** DECKARD_BENCH is in a bundle only because package.json's scripts are. */
const VARIABLE =
  /\b(DECKARD_(?!BENCH)|UPSTASH_REDIS_REST_)[A-Z_]*[A-Z]\b|OTEL_EXPORTER_OTLP_ENDPOINT/g;

/** A name that is followed by its help text, as a collection's name is not. */
const METRIC = /(?<=")deckard_\w+(?=",["`])/g;

const matches = (text: string, pattern: RegExp): string[] => text.match(pattern) ?? [];

/** The entries under one heading of a command's help, each unwrapped. */
function section(help: string, heading: string): string[] {
  const [, body = ''] = help.split(`\n${heading}:\n`);
  const entries = body.split('\n\n')[0].replace(/\n {3,}/g, ' ');
  return matches(entries, /(?<=^ {2})\S.*/gm);
}

function optionFacts(entry: string): string[] {
  const [usage] = entry.split('  ');
  const value = /[<[]/.test(usage) ? ' VALUE' : '';
  const flags = matches(usage, /(?<=^| )-[\w-]+/g);
  const choices = matches(entry.split('(choices:')[1] ?? '', /(?<=")[\w-]+(?=")/g);
  return [
    ...flags.map((flag) => flag + value),
    ...choices.map((each) => `${flags.at(-1)} ${each}`),
  ];
}

function commands(checkout: string, words: string[] = []): string[] {
  const args = [commandOf(checkout), ...words, '--help'];
  const help = execFileSync(process.execPath, args, { encoding: 'utf8' });
  const name = ['deckard', ...words].join(' ');
  const operands = matches(help.split('\n')[0], /[<[](?!options|command)[^ ]+/g);
  const subcommands = section(help, 'Commands').map((entry) => entry.split(/[ |]/)[0]);
  return [
    name,
    ...operands.map((_, index) => `${name} takes operand ${index + 1}`),
    ...section(help, 'Options')
      .flatMap(optionFacts)
      .map((option) => `${name} ${option}`),
    ...subcommands.flatMap((word) => (word === 'help' ? [] : commands(checkout, [...words, word]))),
  ];
}

/** The delays' names are put together at run time, so the proof that one is read is a refusal. */
async function refuses(checkout: string, name: string): Promise<boolean> {
  const server = serverOf(checkout, new RegExp(`Listening|${name}`), { [name]: 'never' });
  const [said] = await server.start();
  await server.stop();
  return said === name;
}

function namedInBundles(checkout: string, pattern: RegExp): string[] {
  return ['cli', 'client', 'cdk', 'functions']
    .map((name) => join(checkout, 'dist', name))
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => file.endsWith('.mjs'))
    .flatMap((file) => matches(readFileSync(file, 'utf8'), pattern));
}

async function variables(checkout: string): Promise<string[]> {
  const names = namedInBundles(checkout, VARIABLE);
  for (const name of DELAYS) if (await refuses(checkout, name)) names.push(name);
  return names;
}

async function scrapeAfterBusyDay({ call, get }): Promise<string> {
  const isTidy = async () => {
    const { queues } = await call('list-queues');
    return (
      queues.map(({ ready, leased, locked }) => [ready, leased + locked]).join(' ') === '3,0 1,0'
    );
  };
  // The day is that of a program written for 0.2.0, which refuses `reason_code`.
  const callAsBefore = (name, { reason_code: _, ...request }) => call(name, request);
  await busyDay(callAsBefore, () => waitFor('the housekeeper', isTidy));
  return get('/metrics');
}

/** The kinds and labels of the metrics that a busy day moves, and the names of them all. */
async function metrics(checkout: string): Promise<string[]> {
  const eager = Object.fromEntries(DELAYS.map((name) => [name, '50ms']));
  const text = await whileServing(checkout, eager, scrapeAfterBusyDay);
  const labels = [...text.matchAll(/^(deckard_\w+)\{(.*)\}/gm)].flatMap(([, name, pairs]) =>
    matches(pairs, /\w+(?==")/g).map((label) => `${name} by ${label}`),
  );
  const kinds = matches(text, /(?<=^# TYPE )deckard_.*/gm);
  return [...kinds, ...labels, ...namedInBundles(checkout, METRIC)];
}

export const SURFACES = {
  exports: runtimeExports,
  types: typeExports,
  commands,
  routes,
  variables,
  metrics,
};
