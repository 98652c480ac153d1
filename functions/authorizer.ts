import { authorizerFunction } from '#runtime';

export const handler = authorizerFunction();
