import json

import pytest

from tests.support.provider_server import ProviderServer

JUDGES = {
    "openai": "openai/gpt-6-luna",
    "azure": "azure/our-deployment",
    "anthropic": "anthropic/claude-haiku-5-5",
    "gemini": "gemini/gemini-2.5-flash",
    "ollama": "ollama/small",
    "ollama_chat": "ollama_chat/small",
    "bedrock": "bedrock/converse/anthropic.claude-haiku-4-5-20251001-v1:0",
}


@pytest.fixture
def provider(monkeypatch, loopback_only):
    """Returns a function that makes one provider the judge, at a mock, with dummy keys."""
    with ProviderServer() as server:

        def use(name, **options):
            variables = {"RAGSYNTH_JUDGE": JUDGES.get(name, name), "RAGSYNTH_RETRIES": "1"}
            if name == "bedrock":
                variables |= {
                    "AWS_BEDROCK_RUNTIME_ENDPOINT": server.root,
                    "AWS_S3_BUCKET_NAME": "jobs",
                }
                variables |= {"AWS_BATCH_ROLE_ARN": "arn:aws:iam::123456789012:role/batch"}
                options |= dict.fromkeys(
                    ("s3_endpoint_url", "aws_bedrock_control_plane_endpoint"), server.root
                )
            else:
                url = server.url if name.startswith("openai") else server.root
                variables |= {"RAGSYNTH_JUDGE_API_URL": url, "JUDGE_KEY": "dummy-0123456789"}
                variables |= {"RAGSYNTH_JUDGE_API_KEY_VARIABLE": "JUDGE_KEY"}
            variables |= {"RAGSYNTH_JUDGE_API_VERSION": "2024-10-21"} if name == "azure" else {}
            for variable, value in (
                variables | {"RAGSYNTH_JUDGE_API_OPTIONS": json.dumps(options)}
            ).items():
                monkeypatch.setenv(variable, value)
            return server

        yield use
        server.shutdown()
