// Keeps the AWS SDK on this machine, and the developer's own settings out of the tests.
for (const name of Object.keys(process.env)) {
  if (/^(AWS_|UPSTASH_|DECKARD_(?!TEST_))/.test(name)) delete process.env[name];
}

Object.assign(process.env, {
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_REGION: 'us-east-1',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CDK_DISABLE_VERSION_CHECK: 'true',
});
