#!/usr/bin/env bash
# Deploys to LocalStack, with a REST API for its free plan. Arguments go on to `cdklocal deploy`.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=infra/local/common.sh
source infra/local/common.sh
need docker aws cdklocal
: "${LOCALSTACK_AUTH_TOKEN:?LocalStack does not start without it; see docs/emulators.md}"

start_containers localstack
secrets=(aws --endpoint-url http://127.0.0.1:4566 secretsmanager)
"${secrets[@]}" describe-secret --secret-id deckard/redis >/dev/null 2>&1 ||
  "${secrets[@]}" create-secret --name deckard/redis --secret-string redis://redis:6379

# cdklocal runs the CDK command of this project.
export NODE_PATH="$PWD/node_modules"
options=(--no-notices --no-version-reporting --no-lookups -c api=rest -c cache=redis -c cacheSecret=deckard/redis)
options+=(-c "architecture=$(uname -m | sed s/aarch64/arm64/)")
options+=(--app 'node --import tsx infra/local/localstack-app.ts')
cdklocal bootstrap "${options[@]}"
cdklocal deploy --require-approval never "${options[@]}" "$@"
