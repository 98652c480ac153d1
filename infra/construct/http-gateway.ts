import { Stack, Validations } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import {
  type CfnStage,
  DomainName,
  HttpApi,
  HttpIntegrationType,
  HttpMethod,
  HttpRouteIntegration,
  type HttpRouteIntegrationConfig,
  HttpStage,
  LogGroupLogDestination,
  PayloadFormatVersion,
} from 'aws-cdk-lib/aws-apigatewayv2';
import {
  HttpIamAuthorizer,
  HttpLambdaAuthorizer,
  HttpLambdaResponseType,
} from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { type FunctionName, ROUTES } from '#api';
import {
  ACCESS_LOG_FORMAT,
  AUTHORIZER_CACHE,
  type Gateway,
  type GatewayOptions,
  HEALTH_IS_PUBLIC,
  OPEN_ROUTE_THROTTLE,
} from './gateway.ts';
import { permitRoutes } from './permissions.ts';

/** CDK's own would add a permission for each route, or one for the whole API. */
class FunctionIntegration extends HttpRouteIntegration {
  readonly #lambda: IFunction;

  constructor(lambda: IFunction) {
    super('Lambda');
    this.#lambda = lambda;
  }

  bind(): HttpRouteIntegrationConfig {
    return {
      type: HttpIntegrationType.AWS_PROXY,
      uri: this.#lambda.functionArn,
      payloadFormatVersion: PayloadFormatVersion.VERSION_2_0,
    };
  }
}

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
  const permissions = permitRoutes(scope, handlers, { apiId: api.apiId, stage: '*' });
  const integrations: Partial<Record<FunctionName, FunctionIntegration>> = {};
  for (const { method, path, servedBy, needs } of ROUTES) {
    integrations[servedBy] ??= new FunctionIntegration(handlers[servedBy]);
    const isPublic = needs === 'nothing';
    const routes = api.addRoutes({
      path,
      methods: [HttpMethod[method]],
      integration: integrations[servedBy],
      authorizer: isPublic ? undefined : authorizer,
    });
    for (const route of routes) route.node.addDependency(permissions[servedBy]);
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

  const { region, urlSuffix } = Stack.of(scope);
  return {
    ownAddress: { host: `${api.apiId}.execute-api.${region}.${urlSuffix}` },
    url: domain ? `https://${domain.name}` : api.apiEndpoint,
    domainTarget: domainName?.regionalDomainName,
    serverErrors: api.metricServerError(),
    arnOf: ({ method, path }) => api.arnForExecuteApi(method, path, stage.stageName),
  };
}
