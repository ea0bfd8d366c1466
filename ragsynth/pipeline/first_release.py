"""Takes up a build that version 0.1 left stopped: what passed its checks is kept."""

from ragsynth.candidates import Candidate
from ragsynth.curation.closed_book import USUAL_MATCH
from ragsynth.curation.filters import NAMES
from ragsynth.pipeline.lifecycle import Job


def passed_before(job: Job) -> list[Candidate]:
    """Returns the candidates that came through the last step that each round saved for them."""
    settings = job.settings.build
    is_checked = bool({"grounded", "ambiguous"} & set(settings.filters))
    latest: dict[str, Candidate] = {}
    for step in ("check", "book") if is_checked else ("write", "book"):
        rounds = (each for each in job.work.files.folders() if each.endswith(f"-{step}"))
        for name in (name for each in rounds for name in job.work.names(each)):
            if name.endswith("-done"):
                latest |= {each.golden.golden_id: each for each in job.work.read(name, Candidate)}
    return [each for each in latest.values() if each.reject is None]


def take_todays_defaults(job: Job) -> None:
    """That version stored its defaults as though the user had set them."""
    build = job.settings.build
    match = build.closed_book_match
    if (
        job.run.ragsynth_version == "0.1.0"
        and set(build.filters) == set(NAMES)
        and match == USUAL_MATCH
    ):
        build = build.model_copy(update={"closed_book_match": None})
        job.settings = job.settings.model_copy(update={"build": build})
