import { relayFunction } from '#runtime/relay';

export const handler = relayFunction();
