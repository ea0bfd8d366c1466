"""The answering stage: it finds a question's evidence, and writes the reference from that."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from ragsynth.candidates import CHIT_CHAT, Answer, Candidate, KeyFact, Lines, Passage
from ragsynth.errors import ModelFailure
from ragsynth.protocols import Method, Models, Prompt, Prompter
from ragsynth.records import golden_id
from ragsynth.synthesis.search import reranked
from ragsynth.text.prompts import numbered

NO_ANSWER = "no_answer"
PASSAGES_READ = 4  # for a real query

_PROMPT = Prompt(
    "reference",
    """
You write the reference answer for a test, from the numbered lines of `passages` and no knowledge of
your own. `question` is the number of the first of `questions` that the passages answer in full. It
is 0, and the rest is left empty, if they answer none: text on the same subject, an answer to part
of it, and a pointer to another page are no answer.
`reference` answers all of that question in whole sentences, in its language, as a good assistant
would: with every step, condition or item that the passages give for it, commands and names exactly
as written, and nothing that was not asked. It never speaks of passages or lines.
`lines` are the numbers of all the lines that any part of the reference rests on, or that show what
it is about. `key_facts` are the few short statements that any right answer must give, each complete
in itself, with its own `lines`. Leave out of them what is only nice to have.
`type` is what the chosen question, or else the first, asks for: a fact, how to do something, an
explanation, a comparison, or a rule applied to the asker's case ("reasoning"). It is "chit_chat"
for a greeting, thanks or other small talk that seeks no information.
Reply: {"question": 1, "type": "how_to", "reference": "...", "lines": [3, 4, 5],
"key_facts": [{"fact": "...", "lines": [3, 4]}]}""",
)


class Fact(BaseModel):
    fact: str
    lines: list[int]


class Answered(BaseModel):
    question: int
    type: Literal["factoid", "how_to", "explanation", "comparison", "reasoning", "chit_chat"]
    reference: str
    lines: list[int] = []
    key_facts: list[Fact]


def answer(candidates: list[Candidate], models: Models) -> list[Candidate]:
    """Only the section that prompted a question is read, so no retriever chooses what is kept."""

    def narrowed(each: Candidate) -> Candidate:
        if each.golden.origin != "asked":
            return each
        best = reranked(each.golden.user_input, each.passages, PASSAGES_READ, models)
        return replace(each, passages=tuple(best))

    def one(candidate: Candidate) -> Candidate:
        try:
            found = models.writer.run(ANSWER, *_case(candidate))
        except ModelFailure as failure:
            return candidate.failed("writer", str(failure))
        if found and found.question_type == CHIT_CHAT:
            return candidate.rejected(CHIT_CHAT, "it asks for no information")
        if found:
            return _answered(candidate, found, Lines(candidate.passages))
        if candidate.golden.origin == "asked":  # the check must yet confirm it
            return replace(
                candidate, golden=replace(candidate.golden, question_type="unanswerable")
            )
        return candidate.rejected(NO_ANSWER, "its section answers none of the asker's questions")

    candidates = models.map(narrowed, candidates)
    models.writer.prepare(ANSWER, list(map(_case, candidates)), models.map)
    return models.map(one, candidates)


def _case(candidate: Candidate) -> tuple[Sequence[str], Sequence[Passage], str | None]:
    golden = candidate.golden
    kind = None if golden.origin == "asked" else golden.question_type
    kind = "factoid" if kind == "follow_up" else kind  # it is still in its stand-alone wording
    return (golden.user_input, *candidate.others), candidate.passages, kind


def _answered(candidate: Candidate, found: Answer, lines: Lines) -> Candidate:
    evidence = lines.evidence([*found.lines, *(n for fact in found.key_facts for n in fact.lines)])
    golden = replace(
        candidate.golden,
        golden_id=golden_id(found.question, found.reference),
        user_input=found.question,
        reference=found.reference,
        evidence=tuple(evidence),
        key_facts=tuple(fact.fact for fact in found.key_facts),
        key_fact_hops=tuple(lines.hop_of(fact.lines[-1], evidence) for fact in found.key_facts),
    )
    if golden.origin != "asked":
        return replace(candidate, golden=golden, others=())
    used = tuple(each for each in lines.passages if any(map(each.holds, evidence)))
    golden = replace(golden, question_type=found.question_type)
    return replace(candidate, golden=golden, passages=used)


def _answer(
    llm: Prompter, questions: Sequence[str], passages: Sequence[Passage], kind: str | None
) -> Answer | None:
    lines = Lines(passages)

    def check(reply: Answered) -> None:
        if not 0 <= reply.question <= len(questions):
            raise ValueError(f"there is no question {reply.question}")
        is_whole = reply.reference.strip() and reply.key_facts
        if reply.question and not (is_whole and all(each.lines for each in reply.key_facts)):
            raise ValueError("an answer needs its reference, and key facts with their lines")
        lines.require([*reply.lines, *(n for each in reply.key_facts for n in each.lines)])

    material = {"questions": numbered(questions), "passages": lines.material()}
    reply = llm.ask(_PROMPT, material, Answered, check=check)
    if reply.type == CHIT_CHAT:
        return Answer(questions[0], CHIT_CHAT)
    if not reply.question:
        return None
    facts = tuple(KeyFact(each.fact.strip(), tuple(each.lines)) for each in reply.key_facts)
    return Answer(
        questions[reply.question - 1],
        reply.type,
        reply.reference.strip(),
        facts,
        tuple(reply.lines),
    )


ANSWER = Method("answer", _answer)
