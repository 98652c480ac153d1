import { type IPrincipal, PolicyDocument, PolicyStatement, Role } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';

/** Holds its rights inline, which saves the stack a resource. CDK's grants still make a policy apart. */
export class InlineRole extends Role {
  readonly #rights: PolicyDocument;

  constructor(scope: Construct, id: string, assumedBy: IPrincipal) {
    const rights = new PolicyDocument();
    super(scope, id, { assumedBy, inlinePolicies: { Deckard: rights } });
    this.#rights = rights;
  }

  allow(actions: string[], resources: string[]): void {
    this.#rights.addStatements(new PolicyStatement({ actions, resources }));
  }
}
