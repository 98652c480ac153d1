/** What a test needs of another build of the service. `importVariant` bundles it. */
export { createApiHandler } from '#api';
export { redisCache } from '#cache/redis/cache';
export { runTask } from '#core';
export { DynamoStorage } from '#storage/dynamodb/storage';
export { MongoStorage } from '#storage/mongodb/storage';
