"""The follow-up stage: a checked question becomes the second turn of a conversation."""

from dataclasses import replace

from pydantic import BaseModel

from ragsynth.candidates import Candidate, FollowUp, FollowUpCheck
from ragsynth.errors import ModelFailure
from ragsynth.protocols import Method, Models, Prompt, Prompter
from ragsynth.records import STANDALONE, Golden, Turn, as_messages
from ragsynth.text.quotes import fold

FOLLOW_UP = "follow_up"

_WRITE = Prompt(
    "follow_up",
    """
Turn `question` into the second turn of a chat with an assistant, in its language.
`opening` is the user's first message: another natural question, which names the same subject.
`reply` is the assistant's short answer to that, true to `passage`. It gives none of `reference`.
`follow_up` asks just what `question` asks, as a person would put it next: with a pronoun, or with
the subject left out. Someone who had not seen the first two messages could not tell what it is
about, and someone who had could not mistake it.
Reply: {"opening": "...", "reply": "...", "follow_up": "..."}""",
)
_VERIFY = Prompt(
    "verify_follow_up",
    """
You check the last turn of a test conversation.
`needs_history`: read with nothing before it, `question` leaves open which thing it is about.
`same`: read after the earlier turns, it asks just what `standalone` asks.
`gives_away`: the earlier turns already say what `reference` answers.
Reply: {"needs_history": true, "same": true, "gives_away": false}""",
)


class Written(BaseModel):
    opening: str
    reply: str
    follow_up: str


class Verified(BaseModel):
    needs_history: bool
    same: bool
    gives_away: bool


def awaits_its_history(candidate: Candidate) -> bool:
    golden = candidate.golden
    return golden.question_type == FOLLOW_UP and golden.origin == "generated" and not golden.history


def follow_up(candidates: list[Candidate], models: Models) -> list[Candidate]:
    """The reference and the evidence stay as they were verified for the stand-alone wording."""

    def one(candidate: Candidate) -> Candidate:
        golden = candidate.golden
        try:
            written = models.writer.run(WRITE, golden, candidate.passages[0].titled)
            turns = Turn("user", written.opening.strip()), Turn("assistant", written.reply.strip())
            golden = replace(
                golden,
                user_input=written.question.strip(),
                history=turns,
                tags=golden.tags | {STANDALONE: golden.user_input},
            )
            fault = _fault(golden, models)
        except ModelFailure as failure:
            fault = str(failure)
        done = replace(candidate, golden=golden)
        return done.rejected(FOLLOW_UP, fault) if fault else done

    return models.map(one, candidates)


def _fault(golden: Golden, models: Models) -> str | None:
    if not (golden.user_input and all(turn.content for turn in golden.history)):
        return "a turn is empty"
    if fold(golden.user_input) == fold(golden.in_context):
        return "it is the stand-alone question again"
    found = models.judge.run(VERIFY, golden)
    if not found.needs_history:
        return "it is clear without the first turn"
    if not found.same:
        return f"it does not ask the same as: {golden.in_context}"
    return "the first turn gives its answer" if found.gives_away else None


def _write(llm: Prompter, golden: Golden, passage: str) -> FollowUp:
    material = {"question": golden.user_input, "reference": golden.reference, "passage": passage}
    reply = llm.ask(_WRITE, material, Written)
    return FollowUp(reply.opening, reply.reply, reply.follow_up)


def _verify(llm: Prompter, golden: Golden) -> FollowUpCheck:
    material = {
        "earlier_turns": as_messages(golden.history),
        "question": golden.user_input,
        "standalone": golden.in_context,
        "reference": golden.reference,
    }
    return FollowUpCheck(**llm.ask(_VERIFY, material, Verified).model_dump())


WRITE = Method("follow_up", _write)
VERIFY = Method("verify_follow_up", _verify)
