/** The code under test. `importVariant` bundles it with a guard cut out. */
export { Deckard } from '#client/deckard';
