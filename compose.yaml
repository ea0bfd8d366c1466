# A Prefect server, a worker and an S3 server: see docs/deploying.md.
name: ragsynth

x-ragsynth: &ragsynth
  build:
    context: .
    target: full
  image: ragsynth:full

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:-ragsynth}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-for-this-machine-only}

x-client: &client
  <<: *ragsynth
  # Put keys for models and targets, and RAGSYNTH_* settings, in this file.
  env_file:
    - path: .env
      required: false
  environment:
    <<: *keys
    AWS_REGION: us-east-1
    AWS_ENDPOINT_URL_S3: http://s3:8333
    RAGSYNTH_OUTPUTS: s3://ragsynth/outputs
    PREFECT_API_URL: http://prefect:4200/api

services:
  s3:
    image: chrislusf/seaweedfs
    command: server -dir=/data -s3 -ip.bind=0.0.0.0 -volume.max=0 -master.volumeSizeLimitMB=1024
    environment: *keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["store:/data"]
    healthcheck:
      test: wget --quiet --spider http://127.0.0.1:8333/healthz
      interval: 5s
      retries: 60

  prefect:
    <<: *ragsynth
    entrypoint: prefect server start --host 0.0.0.0
    environment:
      PREFECT_HOME: /home/ragsynth/.cache/prefect
      PREFECT_UI_API_URL: http://127.0.0.1:4200/api
    ports: ["127.0.0.1:4200:4200"]
    volumes: ["prefect:/home/ragsynth/.cache"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import httpx; httpx.get("http://127.0.0.1:4200/api/health").raise_for_status()
      interval: 5s
      retries: 60

  worker:
    <<: *client
    entrypoint: prefect worker start --pool ragsynth --type process
    volumes: ["models:/home/ragsynth/.cache"]
    depends_on:
      prefect: {condition: service_healthy}
      s3: {condition: service_healthy}

  # Makes the bucket, waits for the worker to make the pool, and deploys the flows.
  deploy:
    <<: *client
    entrypoint:
      - sh
      - -ec
      - |
        python -c 'import boto3; s3 = boto3.client("s3"); s3.list_buckets()["Buckets"] or s3.create_bucket(Bucket="ragsynth")'
        until prefect work-pool inspect ragsynth >/dev/null; do sleep 2; done
        prefect --no-prompt deploy --all
    depends_on: [worker]

volumes:
  store:
  prefect:
  models:
