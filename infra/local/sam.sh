#!/usr/bin/env bash
# Serves the API with `sam local`, or with a task's name runs that task once.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=infra/local/common.sh
source infra/local/common.sh
need docker sam

start_containers sam
npm run --silent synth -- --quiet --app 'node --import tsx infra/local/sam-app.ts' --output cdk.out/sam
options=(--template cdk.out/sam/DeckardSam.template.json --docker-network deckard)
if [ $# -eq 0 ]; then
  exec sam local start-api "${options[@]}" --warm-containers LAZY --host 127.0.0.1 --port 3000
fi
exec sam local invoke "${options[@]}" --no-event "$1"
