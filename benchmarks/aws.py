"""Applies deploy/aws to moto, and runs each task's own command and environment against that.

    unshare -n sh -c 'ip link set lo up; python -m benchmarks.aws --plugins DIR'

It needs `tofu`, and the AWS provider under DIR. The judge is scripted, in Bedrock's wire format.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import boto3

from tests.support.provider_server import ProviderServer
from tests.support.rag_server import JsonServer, knowing
from tests.support.s3_server import s3_server
from tests.support.samples import samples

MODULE = Path(__file__).parents[1] / "deploy" / "aws"
GOLDENS = [
    {"user_input": row["user_input"], "reference": row["reference"]}
    | {"reference_contexts": [row["reference"]]}
    for row in samples(30)
]
PROVIDER = {"s3_use_path_style": True, "skip_metadata_api_check": True}


def apply(folder, plugins, **variables):
    module = {"source": os.path.relpath(MODULE, folder), **variables}
    root = {"provider": {"aws": PROVIDER}, "module": {"ragsynth": module}}
    (folder / "main.tf.json").write_text(json.dumps(root))
    # To read a bucket's tags, the provider puts the account's id before the endpoint's host.
    # No such host exists, so moto is its proxy too.
    variables = os.environ | {"HTTP_PROXY": os.environ["AWS_ENDPOINT_URL"]}
    for command in (f"init -plugin-dir={plugins}", "validate", "apply -auto-approve"):
        words = ["tofu", *command.split(), "-no-color"]
        done = subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout[-3000:] + done.stderr)
    print(*(line for line in done.stdout.splitlines() if line.startswith("Apply")))


def run_task(job, command=None):
    """Starts it as Fargate would: with its secrets as variables, and with an empty disk."""
    found = boto3.client("ecs").describe_task_definition(taskDefinition=f"ragsynth-{job}")
    [container] = found["taskDefinition"]["containerDefinitions"]
    given = {each["name"]: each["value"] for each in container["environment"]}
    for each in container["secrets"]:
        secret = boto3.client("secretsmanager").get_secret_value(SecretId=each["valueFrom"])
        given[each["name"]] = secret["SecretString"]
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [sys.executable, "-m", "ragsynth", *(command or container["command"])],
            cwd=home,
            env=os.environ | given | {"XDG_CACHE_HOME": home},
            capture_output=True,
            text=True,
        )
    print(f"$ {' '.join(done.args[2:])}: exit {done.returncode}")
    print(*(done.stdout if done.returncode in (0, 3) else done.stderr).splitlines()[-3:], sep="\n")


def show_alarms():
    watch = boto3.client("cloudwatch")
    for alarm in watch.describe_alarms()["MetricAlarms"]:
        watched = {name: alarm[name] for name in ("Namespace", "MetricName", "Dimensions")}
        span = {"StartTime": time.time() - 3600, "EndTime": time.time() + 3600, "Period": 7200}
        found = watch.get_metric_statistics(**watched, **span, Statistics=[alarm["Statistic"]])
        values = [point[alarm["Statistic"]] for point in found["Datapoints"]]
        print(alarm["AlarmName"], values, alarm["ComparisonOperator"], alarm["Threshold"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugins", type=Path, required=True)
    plugins, bedrock = parser.parse_args().plugins.resolve(), ProviderServer()
    with (
        s3_server() as aws,
        JsonServer(knowing(GOLDENS)) as rag,
        tempfile.TemporaryDirectory() as tmp,
    ):
        os.environ.update(
            AWS_ACCESS_KEY_ID="dummy",
            AWS_SECRET_ACCESS_KEY="dummy-0123456789",
            AWS_REGION="us-east-1",
            AWS_DEFAULT_REGION="us-east-1",
            AWS_EC2_METADATA_DISABLED="true",
            AWS_ENDPOINT_URL=aws,
            AWS_BEDROCK_RUNTIME_ENDPOINT=bedrock.root,
        )
        key = boto3.client("secretsmanager").create_secret(
            Name="key", SecretString="k3y-0123456789"
        )
        apply(
            Path(tmp),
            plugins,
            bucket="history",
            image="ragsynth:light",
            subnet_ids=["subnet-0"],
            target_url=rag.url,
            target_key_secret_arn=key["ARN"],
            judge="us.amazon.nova-pro-v1:0",
            embedder="amazon.titan-embed-text-v2:0",
            emails=["team@example.com"],
            monthly_budget=None,  # the provider hangs on moto's budgets
        )
        (file := Path(tmp, "set.json")).write_text(json.dumps(GOLDENS))
        run_task("evaluate", ["import", str(file), "--name", "manual"])
        run_task("evaluate")
        rag.reply = lambda body: {"answer": "It is 7 days.", "contexts": ["The canteen has soup."]}
        run_task("evaluate")
        log = "\n".join(json.dumps(row | {"timestamp": time.time()}) for row in samples(400))
        boto3.client("s3").put_object(Bucket="history", Key="outputs/traffic/a.jsonl", Body=log)
        run_task("monitor")
        run_task("prune")
        run_task("prune", ["sql", "SELECT label, status FROM runs WHERE kind = 'evaluate'"])
        show_alarms()


if __name__ == "__main__":
    main()
