/** Lets EventBridge and Step Functions call `add` themselves, with no function in between. */
import { Duration, Stack } from 'aws-cdk-lib';
import { type IRuleTarget, RuleTargetInput } from 'aws-cdk-lib/aws-events';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { CustomState } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { ROUTES, type Route } from '#api';
import type { Gateway } from './gateway.ts';
import type { DeckardQueueProps, MessageTemplate, RuleTargetOptions } from './props.ts';
import { InlineRole } from './role.ts';
import { faultsOf, refuse } from './validate.ts';

const ADD = ROUTES.find(({ path }) => path === '/v1/add') as Route;

const PASSING_STATUSES = [429, 500, 502, 503, 504];

export class Producers {
  readonly #gateway: Gateway;
  readonly #props: DeckardQueueProps;

  constructor(gateway: Gateway, props: DeckardQueueProps) {
    this.#gateway = gateway;
    this.#props = props;
  }

  /** CDK's own targets for a gateway would also grant ManageConnections, and share a role among all rules. */
  ruleTarget(message: MessageTemplate, { deadLetterQueue }: RuleTargetOptions): IRuleTarget {
    this.#requireOwnAddress();
    const arn = this.#gateway.arnOf(ADD);
    const eventBridge = new ServicePrincipal('events.amazonaws.com');
    return {
      bind(rule, id) {
        const role = new InlineRole(rule as unknown as Construct, `Deckard${id}`, eventBridge);
        role.allow(['execute-api:Invoke'], [arn]);
        deadLetterQueue?.addToResourcePolicy(
          new PolicyStatement({
            principals: [eventBridge],
            actions: ['sqs:SendMessage'],
            resources: [deadLetterQueue.queueArn],
            conditions: { ArnEquals: { 'aws:SourceArn': rule.ruleRef.ruleArn } },
          }),
        );
        return {
          arn,
          role,
          input: RuleTargetInput.fromObject({ messages: [message] }),
          deadLetterConfig: deadLetterQueue && { arn: deadLetterQueue.queueArn },
        };
      },
    };
  }

  /** In JSONata, since a state machine in either query language can hold such a state. */
  addState(scope: Construct, id: string, messages: MessageTemplate[] | string): CustomState {
    this.#requireOwnAddress();
    const { host, stage } = this.#gateway.ownAddress;
    const stateJson = {
      Type: 'Task',
      QueryLanguage: 'JSONata',
      Resource: `arn:${Stack.of(scope).partition}:states:::apigateway:invoke`,
      Arguments: {
        ApiEndpoint: host,
        ...(stage && { Stage: stage }),
        Method: ADD.method,
        Path: ADD.path,
        AuthType: 'IAM_ROLE',
        RequestBody: { messages },
      },
      Output: '{% $states.input %}',
    };
    return new CustomState(scope, id, { stateJson }).addRetry({
      errors: PASSING_STATUSES.map((status) => `ApiGateway.${status}`),
      interval: Duration.seconds(1),
      maxAttempts: 8,
    });
  }

  #requireOwnAddress(): void {
    const { auth, domain } = this.#props;
    refuse(
      faultsOf([
        [
          auth?.type === 'tokens',
          'EventBridge and Step Functions sign their calls, and so need auth of type iam',
        ],
        [
          domain,
          "EventBridge and Step Functions call the gateway's own address, which a domain turns off",
        ],
      ]),
    );
  }
}
