"""The asking stage. The asker sees an outline, as a user knows a subject but not its answers."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from pydantic import BaseModel

from ragsynth.candidates import Assignment, Brief, Candidate
from ragsynth.errors import Deferred, ModelFailure
from ragsynth.protocols import Method, Models, Prompt, Prompter, exactly
from ragsynth.records import Golden, QuestionType, golden_id
from ragsynth.store.work import batched
from ragsynth.text.prompts import numbered
from ragsynth.text.words import detect, language

MADE_FROM = "made_from"  # the tag that says what the asker saw: outline, passage or query
_GROUP = 5  # assignments in a call

TYPES: dict[QuestionType, str] = {
    "factoid": "asks for one fact, such as a name, number, default or limit",
    "how_to": "asks how to get something done, or how to fix a problem",
    "explanation": "asks why something is so, how it works, or what happens in some case",
    "comparison": "asks how two named things differ, or which suits a purpose",
    "reasoning": (
        "gives the asker's own case, which a rule or a sum must be applied to, so that no "
        "sentence can be looked up that answers it"
    ),
    "multi_hop": (
        "is one question that takes both passages: what the first gives is needed to use the "
        "second, or the two are compared. One real task needs both, and neither alone answers it. "
        "It is never two questions joined together"
    ),
    "follow_up": "asks for one fact about one thing, which it names",
    "unanswerable": (
        "is one that a user might well ask of this subject, but that such documents most likely "
        "do not cover"
    ),
}

_PROMPT = Prompt(
    "ask",
    """
You play people who ask a search assistant about a set of documents that they have not read.
`product` and `titles` show what the documents cover. For each numbered item, in order, write three
different questions that someone would really ask, the most natural first.
An item shows the `outlines` of sections: their place and their first words. Ask what a reader would
turn to that section for, and not what its title means. `headings` are other sections: ask nothing
that belongs under them. Or an item shows the `passages` themselves: then ask about their `focus`,
in everyday words of your own.
Each question is short, asks one thing, makes sense with nothing else in sight, and names the
product or subject where it would be unclear. It holds no guess at its answer, and never speaks of a
text, section or study. Write in the item's language; where `style` is query, write a few words as
typed into a search box. If given, `audience` is who asks, `real_queries` show their manner, and
`failed` is an earlier try to improve on.
Give no questions for an item that is only navigation, credits or a list of sources, or about which
no natural question of the type below can be asked.
Reply: {"items": [{"questions": ["..."]}]}""",
)


class Questions(BaseModel):
    questions: list[str]


class Asked(BaseModel):
    items: list[Questions]


def ask(tasks: list[Assignment], models: Models, *, brief: Brief) -> list[Candidate]:
    """Returns a candidate for each assignment, as yet with no answer."""

    def kind(at: int) -> tuple[str, bool]:
        # A passage shown for one item would give away the answer to an outline's.
        return tasks[at].question_type, bool(tasks[at].outlines)

    def tried(group: list[Assignment]) -> list[Candidate]:
        try:
            return list(map(_candidate, group, models.writer.run(ASK, group, brief)))
        except ModelFailure as failure:
            if len(group) == 1 or isinstance(failure, Deferred):
                return [_candidate(each, [""]).rejected("writer", str(failure)) for each in group]
        return [done for one in group for done in tried([one])]

    order = sorted((at for at, task in enumerate(tasks) if not task.outdated), key=kind)
    size = min(_GROUP, models.writer.abilities.most_at_once)
    groups = [group for _, alike in groupby(order, kind) for group in batched(alike, size)]
    done = models.map(tried, [[tasks[at] for at in group] for group in groups])
    asked = dict(zip(order, (each for group in done for each in group), strict=True))
    return [
        Candidate(task.outdated, task.passages) if task.outdated else asked[at]
        for at, task in enumerate(tasks)
    ]


def _ask(llm: Prompter, tasks: Sequence[Assignment], brief: Brief) -> list[list[str]]:
    kind = tasks[0].question_type
    material = _filled({**vars(brief), "type": kind, "items": numbered(map(_item, tasks))})
    shape = exactly(Asked, items=len(tasks))
    reply: Asked = llm.ask(_PROMPT, material, shape, addition=f"\nEach question {TYPES[kind]}.")
    return [item.questions for item in reply.items]


ASK = Method("ask", _ask)


def _item(task: Assignment) -> dict[str, object]:
    shown = [{"topic": p.topic, "text": p.text, "focus": p.fact} for p in task.passages]
    item = {
        "style": task.style,
        "outlines": [_filled(vars(outline)) for outline in task.outlines],
        "passages": [] if task.outlines else list(map(_filled, shown)),
        "failed": task.failed and f"{task.failed.user_input} ({task.failed.reason})",
    }
    return _filled(item)


def _filled(material: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in material.items() if value}


def _candidate(task: Assignment, written: Sequence[str]) -> Candidate:
    question, *others = dict.fromkeys(filter(None, map(str.strip, written))) or [""]
    source = task.passages[0]
    tongue = language(source.text)
    golden = Golden(
        golden_id(question, None),
        question,
        question_type=task.question_type,
        language=detect(source.text) or tongue if tongue == "other" else tongue,
        origin="generated",
        style=task.style,
        # With no evidence to say where it came from, it would count as a cluster of its own.
        group=source.chunk.doc_id if task.question_type == "unanswerable" else None,
        tags={MADE_FROM: "outline" if task.outlines else "passage"},
    )
    candidate = Candidate(golden, task.passages, tuple(others))
    return candidate if question else candidate.rejected("writer", "it found nothing to ask here")
