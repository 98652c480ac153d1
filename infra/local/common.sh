# shellcheck shell=bash
# Sourced by the scripts beside it. Dummy keys make sure that nothing reaches a real account.
unset AWS_PROFILE AWS_SESSION_TOKEN
export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1
export AWS_EC2_METADATA_DISABLED=true CDK_DISABLE_CLI_TELEMETRY=true CDK_DISABLE_VERSION_CHECK=true
export SAM_CLI_TELEMETRY=0

need() {
  for program in "$@"; do
    command -v "$program" >/dev/null || { echo "$program is not on PATH; see docs/emulators.md" >&2; exit 1; }
  done
}

start_containers() {
  docker compose --file infra/local/compose.yaml --profile "$1" up --detach --wait
}
