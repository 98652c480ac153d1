import { expect } from 'vitest';
import recorded from '../fixtures/deckard-scenarios.json' with { type: 'json' };
import { START_MS } from './service.ts';

const DAY_MS = 86_400_000;

export const SCENARIOS = recorded;

/** Replies may have more fields than Deckard's, but the user's own maps must be exact. */
function toExpectation(response) {
  return JSON.parse(JSON.stringify(response), (name, value) => {
    if (value === '$NOW') return expect.toSatisfy((score) => Math.abs(score - START_MS) < DAY_MS);
    if (name !== 'payload' && name !== 'metadata') return value;
    return expect.toSatisfy((map) => expect(map).toEqual(value) ?? true);
  });
}

/** A recorded pause moves the service's clock, and runs its housekeeper. */
export async function replay({ steps }, { post, advance, keepHouse }, queue = 'q') {
  for (const step of JSON.parse(JSON.stringify(steps).replaceAll('$Q', queue))) {
    if (step.sleep_ms) {
      advance(step.sleep_ms);
      await keepHouse();
    } else {
      expect(await post(step.call, step.request)).toMatchObject(
        step.status
          ? { status: step.status }
          : { status: 200, reply: toExpectation(step.response) },
      );
    }
  }
}
