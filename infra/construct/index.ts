export { DeckardQueue } from './deckard-queue.ts';
export type * from './props.ts';
