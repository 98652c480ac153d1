import type { Stack } from './template.ts';

function matches(patterns: string | string[], value: string): boolean {
  return [patterns].flat().some((pattern) => {
    const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, '\\$&');
    return new RegExp(`^${escaped.replaceAll('*', '.*').replaceAll('?', '.')}$`).test(value);
  });
}

export function permits(statements, action: string, resource: string): boolean {
  const relevant = statements.filter(
    (each) => matches(each.Action, action) && matches(each.Resource, resource),
  );
  return relevant.length > 0 && relevant.every(({ Effect }) => Effect === 'Allow');
}

/** Those in the role itself, and those in the policies that are attached to it. */
export function statementsOf(stack: Stack, role: string) {
  return [
    ...(stack.all('IAM::Role').find(({ id }) => id === role)?.Policies ?? []),
    ...stack.all('IAM::Policy').filter(({ Roles }) => Roles.includes(role)),
  ].flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
}

export function roleMay(stack: Stack, role: string, action: string, resource: string): boolean {
  return permits(statementsOf(stack, role), action, resource);
}

export function gatewayMayInvoke(stack: Stack, functionId: string, sourceArn: string): boolean {
  return stack
    .all('Lambda::Permission')
    .some(
      ({ FunctionName, Principal, SourceArn }) =>
        FunctionName.endsWith(`:${functionId}`) &&
        Principal === 'apigateway.amazonaws.com' &&
        matches(SourceArn, sourceArn),
    );
}

/** A role's access key is its id. The signature itself is not checked. */
export function signerOf(authorization = ''): { role?: string; service?: string } {
  const [, role, service] =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/\d{8}\/[\w-]+\/([\w-]+)\//.exec(authorization) ?? [];
  return { role, service };
}
