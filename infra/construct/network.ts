import { Validations } from 'aws-cdk-lib';
import {
  GatewayVpcEndpoint,
  GatewayVpcEndpointAwsService,
  InterfaceVpcEndpoint,
  InterfaceVpcEndpointAwsService,
  IpAddresses,
  type ISecurityGroup,
  type ISubnet,
  type IVpc,
  SecurityGroup,
  SubnetType,
  Vpc,
} from 'aws-cdk-lib/aws-ec2';
import type { Construct } from 'constructs';
import type { DeckardQueueProps } from './props.ts';
import { refuse } from './validate.ts';

export interface Network {
  vpc: IVpc;
  subnets: ISubnet[];
  /** The functions' security group. */
  securityGroup: ISecurityGroup;
  /** Whether the functions reach AWS's services only through endpoints that the construct adds. */
  needsEndpoints: boolean;
}

/** Undefined if the functions run outside any VPC. */
export function createNetwork(scope: Construct, props: DeckardQueueProps): Network | undefined {
  const { cache = { type: 'upstash' }, storage = { type: 'dynamodb' } } = props;
  const vpc = props.vpc ?? (cache.type === 'elasticache' ? createClosedVpc(scope) : undefined);
  if (!vpc) return undefined;

  const { subnets, hasPublic, availabilityZones, isPendingLookup } = vpc.selectSubnets(
    props.vpcSubnets,
  );
  const isIsolated = subnets.some((subnet) => vpc.isolatedSubnets.includes(subnet));
  // A VPC that is still to be looked up is a stand-in, with subnets that mean nothing.
  if (!isPendingLookup) {
    refuse([
      ...(hasPublic
        ? ['vpcSubnets must not be public: a Lambda gets no public address there']
        : []),
      ...(isIsolated && cache.type === 'upstash'
        ? ['Upstash cannot be reached from isolated subnets']
        : []),
      ...(isIsolated && cache.type === 'elasticache-public'
        ? ['a public ElastiCache cannot be reached from isolated subnets: use the type elasticache']
        : []),
      ...(cache.type === 'elasticache' && new Set(availabilityZones).size < 2
        ? ['ElastiCache needs subnets in at least two availability zones']
        : []),
    ]);
  }

  const securityGroup = new SecurityGroup(scope, 'SecurityGroup', {
    vpc,
    description: 'The functions of a Deckard queue',
  });
  const network = { vpc, subnets, securityGroup, needsEndpoints: props.vpcEndpoints ?? isIsolated };
  if (network.needsEndpoints) {
    if (storage.type === 'dynamodb') addDynamoEndpoint(scope, network);
    if (storage.type === 'mongodb' || cache.type === 'upstash' || cache.type === 'redis')
      addInterfaceEndpoint(
        scope,
        'SecretsEndpoint',
        network,
        InterfaceVpcEndpointAwsService.SECRETS_MANAGER,
      );
  }
  return network;
}

/** With no NAT gateway and no interface endpoint, it costs nothing until a worker is added. */
function createClosedVpc(scope: Construct): Vpc {
  const vpc = new Vpc(scope, 'Vpc', {
    ipAddresses: IpAddresses.cidr('10.0.0.0/20'),
    maxAzs: 2,
    subnetConfiguration: [{ name: 'isolated', subnetType: SubnetType.PRIVATE_ISOLATED }],
    // Restricting the default security group takes a custom resource, and nothing uses that group.
    restrictDefaultSecurityGroup: false,
  });
  Validations.of(vpc).acknowledge({
    id: 'AwsSolutions-VPC7',
    reason: 'It has no route in or out, and holds only the functions and their cache.',
  });
  return vpc;
}

function addDynamoEndpoint(scope: Construct, { vpc, subnets }: Network): void {
  new GatewayVpcEndpoint(scope, 'DynamoEndpoint', {
    vpc,
    service: GatewayVpcEndpointAwsService.DYNAMODB,
    subnets: [{ subnets }],
  });
}

export function addSqsEndpoint(scope: Construct, network: Network): void {
  addInterfaceEndpoint(scope, 'SqsEndpoint', network, InterfaceVpcEndpointAwsService.SQS);
}

/** Its private DNS name serves the whole VPC, so it stays open to the whole VPC, as is the default. */
function addInterfaceEndpoint(
  scope: Construct,
  id: string,
  { vpc, subnets }: Network,
  service: InterfaceVpcEndpointAwsService,
): void {
  const endpoint = new InterfaceVpcEndpoint(scope, id, {
    vpc,
    service,
    subnets: { subnets, onePerAz: true },
  });
  Validations.of(endpoint).acknowledge({
    id: 'AwsSolutions-EC23',
    reason: "It admits the VPC's own range, which is not known until deployment.",
  });
}
