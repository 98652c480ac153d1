// `cdk synth`, kept off the network: no credentials are sought, and nothing is looked up or reported.
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';

const cdk = createRequire(import.meta.url).resolve('aws-cdk/bin/cdk');
const offline = ['--no-notices', '--no-version-reporting', '--no-lookups'];
const { status } = spawnSync(
  process.execPath,
  [cdk, 'synth', ...offline, ...process.argv.slice(2)],
  {
    stdio: 'inherit',
    env: {
      ...process.env,
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_PROFILE: undefined,
      AWS_ACCESS_KEY_ID: 'offline',
      AWS_SECRET_ACCESS_KEY: 'offline',
      AWS_REGION: process.env.AWS_REGION ?? 'us-east-1',
      AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
      CDK_DISABLE_CLI_TELEMETRY: 'true',
      CDK_DISABLE_VERSION_CHECK: 'true',
    },
  },
);
process.exitCode = status ?? 1;
