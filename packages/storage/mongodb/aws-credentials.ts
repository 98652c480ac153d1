/**
 * The build gives MongoDB's driver this in place of `@aws-sdk/credential-providers`. For an IAM login the
 * driver demands that package even when it is handed a provider, and uses only this function of it.
 */
export { defaultProvider as fromNodeProviderChain } from '@aws-sdk/credential-provider-node';
