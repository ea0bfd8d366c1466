from prefect import flow

from ragsynth import orchestration as steps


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
    settings = steps.load_settings(
        config, outputs=outputs, llm=llm, judge=judge, embedder=embedder, seed=seed
    )
    return steps.build(corpus, name, size, settings, extend=extend)
