"""Finds the evidence for a person's answer, wherever in the corpus it stands."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pydantic import BaseModel

from ragsynth.candidates import Candidate, Lines, Passage
from ragsynth.curation.screening import Screening
from ragsynth.errors import ModelFailure
from ragsynth.protocols import Method, Models, Prompt, Prompter, exactly
from ragsynth.records import REVIEW, Evidence, Golden
from ragsynth.synthesis.search import pool_size, reranked
from ragsynth.text.claims import split_claims
from ragsynth.text.prompts import numbered

_PASSAGES_READ = 6
_SHOWN = 200  # characters of the closest passage

# For each statement, the places that support it, the best first. A place is some lines.
Places = list[list[list[int]]]

_PROMPT = Prompt(
    "locate",
    """
The numbered `statements` are someone's answer to `question`. For each, in order, give its `places`
among the numbered lines of `passages`. A place is the fewest lines of one passage that state or
plainly imply the statement, in whatever words, as an answer to this question. Lines that merely
hold the same words about something else are no place. Give every passage's place, the clearest
first, and none if the passages do not support the statement. Use no knowledge of your own.
Reply: {"statements": [{"places": [[3, 4], [17]]}]}""",
)


class Statement(BaseModel):
    places: list[list[int]]


class Located(BaseModel):
    statements: list[Statement]


def with_evidence(
    goldens: Sequence[Golden], screening: Screening, wanted: Callable[[Golden], bool] = bool
) -> list[Golden]:
    """Searches for each answer that lacks evidence. One that finds none is tagged for review."""
    bare = [g for g in goldens if g.reference and g.answerable and not g.evidence and wanted(g)]
    queries = [(golden.in_context, golden.reference or "") for golden in bare]
    pools = screening.search.pool(queries, pool_size(_PASSAGES_READ, screening.models))
    pooled = [Candidate(g, rivals=tuple(pool)) for g, pool in zip(bare, pools, strict=True)]
    found = screening.run_batches("Finding evidence", locate, pooled) if pooled else []
    searched = {id(old): new.golden for old, new in zip(bare, found, strict=True)}
    return [searched.get(id(golden), golden) for golden in goldens]


def locate(candidates: list[Candidate], models: Models) -> list[Candidate]:
    def one(candidate: Candidate) -> Candidate:
        golden = candidate.golden
        question, reference = golden.in_context, golden.reference or ""
        statements = list(golden.key_facts) or split_claims(reference) or [reference]
        try:
            passages = reranked(f"{question} {reference}", candidate.rivals, _PASSAGES_READ, models)
            places = models.judge.run(LOCATE, question, statements, passages) if passages else [[]]
        except ModelFailure as failure:
            return _flagged(golden, f"the judge could not tell: {failure}")
        if all(places):
            return Candidate(_placed(golden, places, Lines(passages)))
        lacking = statements[places.index([])]
        closest = (f" Closest is {p.chunk.doc_id}: {p.text[:_SHOWN]}" for p in passages)
        return _flagged(golden, f"the documents do not support {lacking!r}.{next(closest, '')}")

    return models.map(one, candidates)


def _flagged(golden: Golden, reason: str) -> Candidate:
    return Candidate(golden).tagged(**{REVIEW: " ".join(reason.split())})


def _placed(golden: Golden, places: Places, lines: Lines) -> Golden:
    """Each statement's best place is evidence, and its others are alternatives in that hop."""
    best = lines.evidence(line for some in places for line in some[0])
    hops = [lines.hop_of(some[0][-1], best) for some in places]
    others: list[Evidence] = []
    for hop in dict.fromkeys(hops):
        own = [some[1:] for some, at in zip(places, hops, strict=True) if at == hop]
        for passage in range(len(lines.passages)):
            # It must give all that the hop does.
            given = [[n for p in some for n in p if n in lines.of(passage)] for some in own]
            if all(given) and len(spans := lines.evidence(n for some in given for n in some)) == 1:
                others.append(replace(spans[0], hop=hop))
    evidence = tuple(sorted(dict.fromkeys((*best, *others)), key=lambda span: span.hop))
    tags = {name: value for name, value in golden.tags.items() if name != REVIEW}
    tied = tuple(hops) if golden.key_facts else ()
    return replace(golden, evidence=evidence, tags=tags, key_fact_hops=tied)


def _locate(
    llm: Prompter, question: str, statements: Sequence[str], passages: Sequence[Passage]
) -> Places:
    lines = Lines(passages)

    def check(reply: Located) -> None:
        lines.require(n for each in reply.statements for place in each.places for n in place)

    material = {
        "question": question,
        "statements": numbered(statements),
        "passages": lines.material(),
    }
    reply = llm.ask(_PROMPT, material, exactly(Located, statements=len(statements)), check=check)
    return [list(filter(None, each.places)) for each in reply.statements]


LOCATE = Method("locate", _locate)
