/** Runs a Python function as the template describes it, in a new process for each event. */
import { execFile } from 'node:child_process';
import { findProgram } from '../../support/programs.ts';
import { rootOf, type Surroundings } from './lambda.ts';

const RUNTIME = `
import contextlib, importlib, json, sys
module, name = sys.argv[1].split(".")
try:
    with contextlib.redirect_stdout(sys.stderr):
        result = getattr(importlib.import_module(module), name)(json.load(sys.stdin), None)
    print(json.dumps(result))
except Exception as error:
    print(json.dumps({"errorType": type(error).__name__, "errorMessage": str(error)}))
    sys.exit(1)
`;

export function invokePython(definition, surroundings: Surroundings, event: string) {
  if (definition.Runtime !== 'python3.13')
    throw new Error(`${definition.Runtime} is not supported here`);
  return new Promise<{ hasFailed: boolean; text: string }>((resolve) => {
    execFile(
      findProgram('python-3.13', { exact: true }),
      ['-B', '-c', RUNTIME, definition.Handler],
      { cwd: rootOf(definition, surroundings) },
      (error, text, log) => {
        surroundings.log(definition.id, log);
        resolve({ hasFailed: Boolean(error), text });
      },
    ).stdin.end(event);
  });
}
