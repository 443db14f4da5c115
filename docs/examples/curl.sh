#!/usr/bin/env bash
# Proposes a plan over plain HTTP, and waits for its end. Needs curl and jq.
set -euo pipefail

plans="$COUNTERSIGN_URL/api/v1/workspaces/${COUNTERSIGN_WORKSPACE:-acme}/plans"
api() { curl --silent --show-error --fail-with-body --header "Authorization: Bearer $COUNTERSIGN_TOKEN" "$@"; }

plan=$(api "$plans" --header "Content-Type: application/json" --data-binary "@$(dirname "$0")/proposal.json") ||
    { echo "$plan" >&2; exit 1; }
echo "Review it at $(jq -r .review_url <<<"$plan")"

while [[ $(jq -r .state <<<"$plan") =~ ^(awaiting_approval|running|waiting|reconciling)$ ]]; do
    plan=$(api "$plans/$(jq -r .id <<<"$plan")?wait=60")
done
jq -r .state <<<"$plan"
