import { taskFunction } from '#runtime';

export const handler = await taskFunction('metrics');
