#!/usr/bin/env bash
# A daily job: choose thresholds on Monday's logs, then check them on Tuesday's, country by country.
# Usage, after ./dev build: examples/daily_job.sh FOLDER
set -euo pipefail
folder=${1:?name a folder for the logs and the reports}
examples=$(dirname "$0")
scoresweep=${SCORESWEEP:-$examples/../build/scoresweep}
python() { if [ -n "${PYTHON:-}" ]; then command "$PYTHON" "$@"; else "$examples/../dev" python "$@"; fi; }

python "$examples/make_logs.py" "$folder/logs"

# The logs keep one negative in ten, so each counts for ten.
columns=(--label harmful --score 'score_*' --negative-rate 0.1 --by country)

"$scoresweep" eval "$folder/logs/day=mon" "${columns[@]}" --at fpr=0.01 --out "$folder/reports/mon"
echo
"$scoresweep" eval "$folder/logs/day=tue" "${columns[@]}" --thresholds-from "$folder/reports/mon/report.json" \
  --out "$folder/reports/tue"
