import { App } from 'aws-cdk-lib';
import { addSamStack } from './sam-stack.ts';

addSamStack(new App());
