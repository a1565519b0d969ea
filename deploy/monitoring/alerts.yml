# Every gateway reports the active broker's figures, so rules take the max and never the sum of them.
groups:
  - name: askq
    rules:
      - alert: AskqDown
        expr: absent(askq_queue_depth)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No gateway has reported the broker's metrics for 2 minutes.

      - alert: AskqStoreFull
        expr: max(askq_store_full) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Redis or its disk is full, so new runs are refused. askq doctor says which.

      - alert: AskqNoWorkers
        expr: max by (role) (askq_workers) == 0 and max by (role) (askq_queue_depth) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Work is waiting and no {{ $labels.role }} is connected.

      - alert: AskqSourceUnavailable
        expr: max(askq_sources_unavailable) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A database has been out of reach for 2 minutes; askq db list shows which.

      - alert: AskqQueueSlow
        expr: max by (role) (askq_queue_oldest_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Tasks wait over a minute in the {{ $labels.role }} queue; askq status says why.

      - alert: AskqRunsFailing
        # Only the kinds that are the system's fault, and not a question's or a query's.
        expr: >-
          sum(max by (state, kind) (rate(askq_runs_total{kind=~"provider_error|worker_lost|overloaded"}[10m])))
          / sum(max by (state, kind) (rate(askq_runs_total[10m]))) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of runs fail because of the model provider, lost workers or overload.

      - alert: AskqOverloaded
        expr: max(rate(askq_refusals_total{kind="overloaded"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Requests are being refused as overloaded.

      - alert: AskqDeadLetters
        expr: max(increase(askq_dead_letters_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A run was given up after its workers kept dying. See askq dead list.
