name: deckard

services:
  redis:
    image: redis:8

  dynamodb:
    profiles: [sam]
    image: amazon/dynamodb-local
    command: -jar DynamoDBLocal.jar -inMemory -sharedDb

  localstack:
    profiles: [localstack]
    image: localstack/localstack
    ports: ["127.0.0.1:4566:4566"]
    environment:
      LOCALSTACK_AUTH_TOKEN: ${LOCALSTACK_AUTH_TOKEN:-}
      LAMBDA_DOCKER_NETWORK: deckard
    # It starts a container for each function.
    volumes: ["/var/run/docker.sock:/var/run/docker.sock"]

networks:
  default:
    name: deckard
