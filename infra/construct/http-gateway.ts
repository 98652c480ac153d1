import { Validations } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import {
  type CfnStage,
  DomainName,
  HttpApi,
  HttpMethod,
  HttpStage,
  LogGroupLogDestination,
} from 'aws-cdk-lib/aws-apigatewayv2';
import {
  HttpIamAuthorizer,
  HttpLambdaAuthorizer,
  HttpLambdaResponseType,
} from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { Construct } from 'constructs';
import { ROUTES } from '#api';
import {
  ACCESS_LOG_FORMAT,
  AUTHORIZER_CACHE,
  type Gateway,
  type GatewayOptions,
  HEALTH_IS_PUBLIC,
  OPEN_ROUTE_THROTTLE,
} from './gateway.ts';

export function createHttpGateway(scope: Construct, options: GatewayOptions): Gateway {
  const { handlers, domain } = options;
  const api = new HttpApi(scope, 'HttpApi', {
    apiName: scope.node.path,
    createDefaultStage: false,
    disableExecuteApiEndpoint: domain !== undefined,
  });
  const domainName =
    domain &&
    new DomainName(scope, 'Domain', {
      domainName: domain.name,
      certificate: domain.certificate,
      mtls: domain.truststore,
    });
  const stage = new HttpStage(api, 'Stage', {
    httpApi: api,
    autoDeploy: true,
    throttle: options.throttle,
    accessLogSettings: {
      destination: new LogGroupLogDestination(options.accessLogs),
      format: AccessLogFormat.custom(ACCESS_LOG_FORMAT),
    },
    domainMapping: domainName && { domainName },
  });

  const cfnStage = stage.node.defaultChild as CfnStage;

  const authorizer = options.authorizer
    ? new HttpLambdaAuthorizer('Tokens', options.authorizer, {
        responseTypes: [HttpLambdaResponseType.IAM],
        resultsCacheTtl: AUTHORIZER_CACHE,
      })
    : new HttpIamAuthorizer();
  for (const { method, path, servedBy, needs } of ROUTES) {
    const isPublic = needs === 'nothing';
    const routes = api.addRoutes({
      path,
      methods: [HttpMethod[method]],
      integration: new HttpLambdaIntegration('Lambda', handlers[servedBy]),
      authorizer: isPublic ? undefined : authorizer,
    });
    for (const route of isPublic ? routes : []) {
      Validations.of(route).acknowledge({ id: 'AwsSolutions-APIG4', reason: HEALTH_IS_PUBLIC });
      // A stage is refused settings for a route that does not exist yet.
      cfnStage.node.addDependency(route);
      cfnStage.routeSettings = {
        ...cfnStage.routeSettings,
        [`${method} ${path}`]: {
          ThrottlingRateLimit: OPEN_ROUTE_THROTTLE.rateLimit,
          ThrottlingBurstLimit: OPEN_ROUTE_THROTTLE.burstLimit,
        },
      };
    }
  }

  return {
    url: domain ? `https://${domain.name}` : api.apiEndpoint,
    domainTarget: domainName?.regionalDomainName,
    serverErrors: api.metricServerError(),
    arnOf: ({ method, path }) => api.arnForExecuteApi(method, path),
  };
}
