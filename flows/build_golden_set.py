from prefect import flow

from ragsynth.orchestration import load_settings, stages


@flow(name="build-golden-set")
def build_golden_set(
    corpus: str = "corpora/en",
    name: str = "default",
    size: int = 10,
    extend: bool = False,
    llm: str | None = None,
    judge: str | None = None,
    embedder: str | None = None,
    seed: int | None = None,
    outputs: str | None = None,
    config: str | None = None,
) -> str:
    """Writes a new version of a golden set. What is left empty comes from the settings."""
    settings = load_settings(
        config, outputs=outputs, llm=llm, judge=judge, embedder=embedder, seed=seed
    )
    documents = stages.chunk_corpus(corpus, settings)
    with stages.building(documents, name, size, settings, extend=extend) as run:
        while passages := stages.choose_passages(run):
            candidates = stages.write_questions(run, passages)
            candidates = stages.find_answers(run, candidates)
            candidates = stages.apply_filters(run, candidates)
            candidates = stages.write_follow_ups(run, candidates)
            stages.keep_passed(run, candidates)
        return stages.save_set(run)
