from types import SimpleNamespace

import pytest

from ragsynth.candidates import Candidate
from ragsynth.local import checker
from ragsynth.local.checker import LocalChecker
from ragsynth.records import Evidence, Golden

GOLDEN = Golden("id", "When did Orla open?", "1931", (Evidence(1, "1931 saw Orla open."),))
RIGHT, WRONG = (0, 4), (9, 13)


@pytest.mark.parametrize(
    ("span", "margin", "entailed", "min_support", "passes"),
    [
        (RIGHT, 9, 3, 0.5, True),
        (RIGHT, -1, 3, 0.5, False),
        (RIGHT, -1, 6, 0.5, True),
        (WRONG, 9, 6, 0.5, False),
        (RIGHT, 9, 1, 0.5, False),
        (RIGHT, 9, 1, 0.1, True),
        (RIGHT, 9, 3, 0.9, False),
    ],
)
def test_how_reader_and_entailment_add_up(monkeypatch, span, margin, entailed, min_support, passes):
    monkeypatch.setattr(checker, "read", lambda *_: (span, margin))
    monkeypatch.setattr(checker.nli, "log_odds", lambda *_: entailed)
    local = LocalChecker(SimpleNamespace(support=lambda *_: 1.0))
    [findings] = local.check([Candidate(GOLDEN)], min_support)

    assert (False not in (findings.supported, findings.answers)) == passes
