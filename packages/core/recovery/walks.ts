import { walkCache } from './cache-walk.ts';
import { walkStorage } from './storage-walk.ts';

export const WALKS = { storage: walkStorage, cache: walkCache };

export type Side = keyof typeof WALKS;
