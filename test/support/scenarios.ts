import { expect } from 'vitest';
import recorded from '../fixtures/deckard-scenarios.json' with { type: 'json' };
import { START_MS } from './service.ts';

const DAY_MS = 86_400_000;
const USER_MAPS = ['payload', 'metadata'];

export const SCENARIOS = recorded;

/** Replies may have more fields than Deckard's, but the user's own maps must be exact. */
function toExpectation(response) {
  return JSON.parse(JSON.stringify(response), (name, value) => {
    if (value === '$NOW') return expect.toSatisfy((score) => Math.abs(score - START_MS) < DAY_MS);
    if (!USER_MAPS.includes(name)) return value;
    return expect.toSatisfy((map) => expect(map).toEqual(value) ?? true);
  });
}

/** The scenarios were recorded over gRPC, where a number that is 0 is not sent. */
function withoutZeros(value) {
  if (Array.isArray(value)) return value.map(withoutZeros);
  if (value === null || typeof value !== 'object') return value;
  const sent = Object.entries(value).filter(([, field]) => field !== 0);
  return Object.fromEntries(
    sent.map(([name, field]) => [name, USER_MAPS.includes(name) ? field : withoutZeros(field)]),
  );
}

/** A recorded pause moves the service's clock, and runs its housekeeper. */
export async function replay({ steps }, { post, advance, keepHouse }, queue = 'q') {
  for (const step of JSON.parse(JSON.stringify(steps).replaceAll('$Q', queue))) {
    if (step.sleep_ms) {
      advance(step.sleep_ms);
      await keepHouse();
    } else {
      expect(await post(step.call, withoutZeros(step.request))).toMatchObject(
        step.status
          ? { status: step.status }
          : { status: 200, reply: toExpectation(step.response) },
      );
    }
  }
}
