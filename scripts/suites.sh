#!/usr/bin/env bash
# Runs the named suites of test/suites, or all of them. Each installs what it needs beyond Node.
set -euo pipefail
cd "$(dirname "$0")/.."
node scripts/ready.js

suites=("$@")
[ $# -gt 0 ] || suites=($(ls test/suites))
failed=()
for suite in "${suites[@]}"; do
  echo "== suite: $suite"
  SECONDS=0
  STAGEWIRE_SUITE=$suite bash -euo pipefail "test/suites/$suite/run" || failed+=("$suite")
  echo "== $suite took $SECONDS s"
done
[ ${#failed[@]} -eq 0 ] || echo "Failed suites: ${failed[*]}"
echo "$((${#suites[@]} - ${#failed[@]})) passed, ${#failed[@]} failed"
[ ${#failed[@]} -eq 0 ]
