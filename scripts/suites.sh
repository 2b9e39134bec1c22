#!/usr/bin/env bash
# Runs the named suites of test/suites, or all of them, one on each core. See docs/architecture.md.
set -euo pipefail
cd "$(dirname "$0")/.."

# The long ones start first, so that none is left running alone at the end.
LONG=(clients package drivers slow traffic browser register docs faults replay dense)

suites=("$@")
[ $# -gt 0 ] || mapfile -t suites < <({ printf '%s\n' "${LONG[@]}" && ls test/suites; } | awk '!seen[$0]++')
for suite in "${suites[@]}"; do
  [ -f "test/suites/$suite/run" ] && continue
  echo "There is no test/suites/$suite/run. The suites: $(ls test/suites | xargs)" >&2
  exit 2
done

node scripts/ready.js
SCRATCH=$(cd "$(mktemp -d)" && pwd -P)
export SCRATCH
trap 'rm -rf "$SCRATCH"' EXIT
touch "$SCRATCH/results"

run_suite() {
  local result=passed
  echo "== $1 started"
  STAGEWIRE_SUITE=$1 bash -euo pipefail -c 'source scripts/tools.sh; source "$0"' "test/suites/$1/run" || result=FAILED
  echo "== $1 $result in $SECONDS s" | tee -a "$SCRATCH/results"
}

# Holds a suite's output back until it ends, so that those of two suites do not mix.
run_suite_aside() {
  run_suite "$1" >"$SCRATCH/$1.log" 2>&1
  flock "$SCRATCH/results" cat "$SCRATCH/$1.log"
}

export -f run_suite run_suite_aside
jobs=${STAGEWIRE_JOBS:-$(nproc)}
runner=run_suite
[ "$jobs" -eq 1 ] || [ ${#suites[@]} -eq 1 ] || runner=run_suite_aside
printf '%s\n' "${suites[@]}" | xargs --max-procs="$jobs" --max-args=1 bash -c "$runner \"\$0\""

echo
sort "$SCRATCH/results"
passed=$(grep -c ' passed in ' "$SCRATCH/results" || true)
echo "$passed passed, $((${#suites[@]} - passed)) failed"
[ "$passed" -eq ${#suites[@]} ]
