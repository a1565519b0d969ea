# promtool test rules alerts_test.yml
rule_files:
  - alerts.yml

tests:
  - name: metrics that stop
    interval: 1m
    input_series:
      - series: 'askq_queue_depth{role="executor"}'
        values: 0 0 0 stale
    alert_rule_test:
      - { eval_time: 4m, alertname: AskqDown, exp_alerts: [] }
      - eval_time: 6m
        alertname: AskqDown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No gateway has reported the broker's metrics for 2 minutes.

  - name: a full store
    interval: 1m
    input_series:
      - series: 'askq_store_full'
        values: 0 0 1 1 1
    alert_rule_test:
      - { eval_time: 1m, alertname: AskqStoreFull, exp_alerts: [] }
      - eval_time: 4m
        alertname: AskqStoreFull
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Redis or its disk is full, so new runs are refused. askq doctor says which.

  - name: a role with no workers matters only when it has work
    interval: 1m
    input_series:
      - series: 'askq_workers{role="planner"}'
        values: 0x5
      - series: 'askq_queue_depth{role="planner"}'
        values: 3x5
      - series: 'askq_workers{role="sandbox"}'
        values: 0x5
      - series: 'askq_queue_depth{role="sandbox"}'
        values: 0x5
    alert_rule_test:
      - { eval_time: 1m, alertname: AskqNoWorkers, exp_alerts: [] }
      - eval_time: 3m
        alertname: AskqNoWorkers
        exp_alerts:
          - exp_labels: { severity: critical, role: planner }
            exp_annotations:
              summary: Work is waiting and no planner is connected.

  - name: two gateways raise one alert for a slow queue
    interval: 1m
    input_series:
      - series: 'askq_queue_oldest_seconds{role="executor",instance="a"}'
        values: 0+40x10
      - series: 'askq_queue_oldest_seconds{role="executor",instance="b"}'
        values: 0+40x10
    alert_rule_test:
      - { eval_time: 5m, alertname: AskqQueueSlow, exp_alerts: [] }
      - eval_time: 8m
        alertname: AskqQueueSlow
        exp_alerts:
          - exp_labels: { severity: warning, role: executor }
            exp_annotations:
              summary: Tasks wait over a minute in the executor queue; askq status says why.

  - name: refused queries are not the system's failures, and provider errors are
    interval: 1m
    input_series:
      - series: 'askq_runs_total{state="success"}'
        values: 0+100x60
      - series: 'askq_runs_total{state="failed",kind="invalid_sql"}'
        values: 0+50x60
      - series: 'askq_runs_total{state="failed",kind="provider_error"}'
        values: 0x30 0+30x30
    alert_rule_test:
      - { eval_time: 25m, alertname: AskqRunsFailing, exp_alerts: [] }
      - eval_time: 55m
        alertname: AskqRunsFailing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Over 5% of runs fail because of the model provider, lost workers or overload.

  - name: lasting overload
    interval: 1m
    input_series:
      - series: 'askq_refusals_total{kind="rate_limited"}'
        values: 0+9x40
      - series: 'askq_refusals_total{kind="overloaded"}'
        values: 0x20 1+5x20
    alert_rule_test:
      - { eval_time: 19m, alertname: AskqOverloaded, exp_alerts: [] }
      - eval_time: 35m
        alertname: AskqOverloaded
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Requests are being refused as overloaded.

  - name: a dead letter alerts for a quarter of an hour
    interval: 1m
    input_series:
      - series: 'askq_dead_letters_total'
        values: 0x5 1x30
    alert_rule_test:
      - { eval_time: 4m, alertname: AskqDeadLetters, exp_alerts: [] }
      - eval_time: 8m
        alertname: AskqDeadLetters
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A run was given up after its workers kept dying. See askq dead list.
      - { eval_time: 30m, alertname: AskqDeadLetters, exp_alerts: [] }

  - name: a database's restart is quiet, and a longer outage alerts
    interval: 1m
    input_series:
      - series: 'askq_sources_unavailable'
        values: 0 1 0 0 1x5
    alert_rule_test:
      - { eval_time: 3m, alertname: AskqSourceUnavailable, exp_alerts: [] }
      - eval_time: 7m
        alertname: AskqSourceUnavailable
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A database has been out of reach for 2 minutes; askq db list shows which.
