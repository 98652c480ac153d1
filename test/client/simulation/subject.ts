/** The code under test. `importVariant` bundles it with a guard cut out. */
export { Connection } from '#client/connection';
export { Gate } from '#client/worker/gate';
export { Worker } from '#client/worker/worker';
