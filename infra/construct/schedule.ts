import { Duration, Stack } from 'aws-cdk-lib';
import {
  Alarm,
  type AlarmProps,
  ComparisonOperator,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { CfnSchedule } from 'aws-cdk-lib/aws-scheduler';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Task } from '#core';
import type { QueueFunction } from './functions.ts';

/** Under the minute between runs. */
export const TASK_TIMEOUT_SECONDS = 55;

/** The least that Scheduler and Lambda allow. */
const MAX_EVENT_AGE_SECONDS = 60;

const PERIOD = Duration.minutes(5);

/** Runs a task every minute. Neither Scheduler nor Lambda retries: the next run is the retry. */
export function schedule(scope: QueueFunction, task: Task): void {
  const { lambda } = scope;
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
  const everyMinute = new CfnSchedule(scope, 'Schedule', {
    description: `Deckard: the ${task} task`,
    scheduleExpression: 'rate(1 minute)',
    flexibleTimeWindow: { mode: 'OFF' },
    target: {
      arn: lambda.functionArn,
      roleArn: role.roleArn,
      input: JSON.stringify({ task }),
      retryPolicy: { maximumRetryAttempts: 0, maximumEventAgeInSeconds: MAX_EVENT_AGE_SECONDS },
    },
  });
  everyMinute.node.addDependency(role);
}

export function watch(scope: QueueFunction, task: Task, topic: ITopic | undefined): Alarm[] {
  const { lambda } = scope;
  const alarms: Record<string, AlarmProps> = {
    Failing: {
      alarmDescription: `Deckard's ${task} task failed. Its log group says why.`,
      metric: lambda.metricErrors({ period: PERIOD }),
      comparisonOperator: ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
      threshold: 1,
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
    },
    Stopped: {
      alarmDescription: `Deckard's ${task} task has not run for ten minutes. Check its schedule, and Lambda's throttles.`,
      metric: lambda.metricInvocations({ period: PERIOD }),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      threshold: 1,
      evaluationPeriods: 2,
      treatMissingData: TreatMissingData.BREACHING,
    },
  };
  return Object.entries(alarms).map(([id, props]) => {
    const alarm = new Alarm(scope, id, props);
    if (topic) {
      alarm.addAlarmAction(new SnsAction(topic));
      alarm.addOkAction(new SnsAction(topic));
    }
    return alarm;
  });
}
