import { Duration, Stack } from 'aws-cdk-lib';
import { type Alarm, ComparisonOperator, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { CfnSchedule } from 'aws-cdk-lib/aws-scheduler';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import type { Task } from '#core';
import { createAlarms, failing, PERIOD } from './alarms.ts';
import type { QueueFunction } from './functions.ts';

/** Under the minute between runs. */
export const TASK_TIMEOUT_SECONDS = 55;

/** The least that Scheduler and Lambda allow. */
const MAX_EVENT_AGE_SECONDS = 60;

/** Runs a function again and again. Neither Scheduler nor Lambda retries: the next run is the retry. */
export function schedule(scope: Construct, lambda: IFunction, name: string, minutes = 1): void {
  lambda.configureAsyncInvoke({
    retryAttempts: 0,
    maxEventAge: Duration.seconds(MAX_EVENT_AGE_SECONDS),
  });
  const role = new Role(scope, 'SchedulerRole', {
    assumedBy: new ServicePrincipal('scheduler.amazonaws.com', {
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    }),
  });
  // CDK's own target would also grant every version and alias.
  role.addToPolicy(
    new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [lambda.functionArn] }),
  );
  const created = new CfnSchedule(scope, 'Schedule', {
    description: `Deckard: ${name}`,
    scheduleExpression: `rate(${minutes} minute${minutes === 1 ? '' : 's'})`,
    flexibleTimeWindow: { mode: 'OFF' },
    target: {
      arn: lambda.functionArn,
      roleArn: role.roleArn,
      input: '{}',
      retryPolicy: { maximumRetryAttempts: 0, maximumEventAgeInSeconds: MAX_EVENT_AGE_SECONDS },
    },
  });
  created.node.addDependency(role);
}

export function watch(scope: QueueFunction, task: Task, topic: ITopic | undefined): Alarm[] {
  const { lambda } = scope;
  return createAlarms(scope, topic, {
    Failing: failing(lambda, `Deckard's ${task} task failed. Its log group says why.`),
    Stopped: {
      alarmDescription: `Deckard's ${task} task has not run for ten minutes. Check its schedule, and Lambda's throttles.`,
      metric: lambda.metricInvocations({ period: PERIOD }),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      threshold: 1,
      evaluationPeriods: 2,
      treatMissingData: TreatMissingData.BREACHING,
    },
  });
}
