"""LLM calls for each kept golden, on a scripted server whose candidates pass 4 times in 5.

python -m benchmarks.build_cost
"""

import json
import os
import tempfile
import time
import zlib
from pathlib import Path

import ragsynth
from ragsynth.pipeline.estimate import of_build
from ragsynth.settings import load_settings
from tests.support.model_server import ModelServer
from tests.support.scripted_writer import documents

SIZE = 100


def main():
    server = ModelServer()
    usual = server.scripts["verify"]

    def check(material):
        reply = usual(material)
        for item, asked in zip(reply["items"], material["items"].values(), strict=True):
            sound = zlib.crc32(asked["question"].encode()) % 5 > 0
            item["standalone"] = sound
        return reply

    server.scripts["verify"] = check
    server.scripts["closed_book"] = lambda asked: {
        "answers": ["A guess."] * len(asked["questions"])
    }
    os.environ |= {"OPENAI_API_BASE": server.url, "OPENAI_API_KEY": "none"}
    models = dict.fromkeys(("llm", "judge", "embedder"), "openai/scripted")
    for count in (100, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            corpus = Path(folder, "corpus.jsonl")
            rows = ({"id": name, "text": text} for name, text in documents(count).items())
            corpus.write_text("\n".join(map(json.dumps, rows)))
            settings = load_settings(None, outputs=Path(folder, "outputs"), **models)
            forecast = of_build(corpus, "set", SIZE, settings, extend=False)
            server.asked.clear()
            server.embedded.clear()
            started = time.process_time()
            ragsynth.build(corpus, "set", SIZE, outputs=Path(folder, "outputs"), **models)
            print(
                f"{count} documents: {len(server.asked) / SIZE:.2f} calls a golden "
                f"{dict(server.steps())}, {time.process_time() - started:.0f} CPU s; "
                f"{len(server.embedded) / SIZE:.2f} embedding calls a golden; "
                f"{len(server.asked)} calls, "
                f"where the dry run gave {forecast.fewest_calls} to {forecast.most_calls}"
            )


if __name__ == "__main__":
    main()
