# `ragsynth up` deploys these. Against a server of your own: `prefect deploy --all`.
name: ragsynth

# A run starts in the worker's own folder, or in $RAGSYNTH_WORKSPACE, and finds flows/ and
# ragsynth.toml there. To fetch them from git, put prefect.deployments.steps.git_clone here.
pull:
  - ragsynth.orchestration.deploying.enter_workspace: {}

deployments:
  - name: default
    entrypoint: flows/build_golden_set.py:build_golden_set
    work_pool: &pool
      name: ragsynth

  - name: default
    entrypoint: flows/evaluate_rag.py:evaluate_rag
    work_pool: *pool

  - name: weekly
    entrypoint: flows/evaluate_rag.py:evaluate_rag
    work_pool: *pool
    parameters: &weekly
      label: weekly
      gate: true
      refresh: false
    # A schedule is created paused while it lacks its target or its log.
    build:
      - ragsynth.orchestration.deploying.is_ready: {id: check, parameters: *weekly}
    schedules:
      - cron: "0 6 * * 1"
        timezone: UTC
        active: "{{ check.ready }}"

  - name: daily
    entrypoint: flows/monitor_rag.py:monitor_rag
    work_pool: *pool
    parameters: &daily
      log: traffic.jsonl
    build:
      - ragsynth.orchestration.deploying.is_ready: {id: check, parameters: *daily}
    schedules:
      - cron: "0 5 * * *"
        timezone: UTC
        active: "{{ check.ready }}"
