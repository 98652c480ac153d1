/** Dollars, for us-east-1, before any free tier. docs/performance.md says how sure each is. */
export const PRICE = {
  gatewayRequest: 1 / 1e6,
  lambdaRequest: 0.2 / 1e6,
  lambdaGbSecond: 0.0000133334,
  scheduledRun: 1 / 1e6,
  writeUnit: 0.625 / 1e6,
  readUnit: 0.125 / 1e6,
  upstashCommand: 0.2 / 1e5,
  elasticacheUnit: 0.0023 / 1e6,
  elasticacheMonth: 6.13,
  logByte: 0.53 / 2 ** 30,
  alarmMonth: 0.1,
  seriesMonth: 0.3,
  secretMonth: 0.4,
  secretRead: 0.05 / 1e4,
  sqsRequest: 0.4 / 1e6,
};

/** What cannot be counted without AWS. */
export const ASSUMED = {
  functionGb: 0.5,
  invocationMs: (messages: number) => 40 + messages,
  /** Lambda's START, END and REPORT lines, and the gateway's access log. */
  lambdaLogBytes: 350,
  accessLogBytes: 300,
  elasticacheUnitsPerMessage: 20,
};
