from functools import partial

from ragsynth.metrics.catalogue import METRICS
from ragsynth.metrics.scoring import score
from ragsynth.pipeline.lifecycle import started, unstarted
from ragsynth.records import Score
from ragsynth.settings import load_settings
from ragsynth.sheets import read_samples
from tests.support.samples import samples

STAGE = partial(score, metrics={"faithfulness": METRICS["faithfulness"]})


def test_a_stages_calls_are_gathered_across_batches(cli, model, write_jsonl):
    records = list(read_samples(write_jsonl(samples(5)), {}))

    with started(unstarted(load_settings(None, batch_size=2))) as job:
        for step in ("claims", "support"):
            sent = len(model.asked)
            calls = job.runner.gather(STAGE, records)
            assert ([call.step for call in calls], len(model.asked)) == ([step] * 5, sent)
            for call in calls:
                job.worker.gateway.fetch(call)

        assert job.runner.gather(STAGE, records) == []
        scores = job.runner.run_batches("Scoring", STAGE, records, Score)
        assert [each.value for each in scores] == [0.5] * 5
    assert len(model.asked) == 10
