# Dagster's own settings for this project. Shelfcast writes this file once; it is yours to edit.
telemetry:
  enabled: false

nux:
  enabled: false

# Backfills and catch-up runs take one slot each at most, so a live run never queues behind them.
concurrency:
  runs:
    max_concurrent_runs: 3
    tag_concurrency_limits:
      - key: dagster/backfill
        limit: 1
      - key: shelfcast/catch_up
        limit: 1
      - key: dagster/schedule_name
        limit: 1

# A backfill's weeks share a process, and each starts within a second of the last one's end.
run_launcher:
  module: pipelines.launcher
  class: BackfillLauncher
run_queue:
  dequeue_interval_seconds: 1

# A run that never starts, or hangs, fails and so raises an alert.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600
  max_runtime_seconds: 43200
