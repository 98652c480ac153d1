import { apiFunction } from '#runtime';

export const handler = await apiFunction('dlq');
