import {
  type ApiHandler,
  createApiHandler,
  createTaskHandler,
  type FunctionName,
  type TaskHandler,
} from '#api';
import type { Task } from '#core';
import { openContext } from './context.ts';
import { readServiceSettings } from './settings.ts';

export async function apiFunction(only: FunctionName): Promise<ApiHandler> {
  const settings = readServiceSettings();
  return createApiHandler(await openContext(settings), { only, authToken: settings.authToken });
}

export async function taskFunction(task: Task): Promise<TaskHandler> {
  return createTaskHandler(await openContext(readServiceSettings()), task);
}
