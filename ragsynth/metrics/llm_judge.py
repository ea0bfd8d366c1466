"""The LLM judge: four calls cover the four default metrics, and two of them hold the contexts.

The method is that of RAGAS (Es et al., arXiv:2309.15217). Python numbers what is to be judged, so
it knows how many verdicts must come back.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from ragsynth.errors import ModelFailure, TooLong
from ragsynth.protocols import LLM, Embedder, Relevance, Request, Vectors, exactly
from ragsynth.records import Verdict, digest
from ragsynth.text.claims import split_claims
from ragsynth.text.prompts import messages
from ragsynth.text.refusals import is_refusal
from ragsynth.text.sentences import sentence_spans

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Verdicts = tuple[Verdict, ...]


class Claims(BaseModel):
    claims: list[Text]
    declines: bool


class Finding(BaseModel):
    reason: str = ""
    verdict: bool


class Support(BaseModel):
    verdicts: list[Finding]


class Retrieval(BaseModel):
    contexts: list[Finding]
    statements: list[Finding]


class Questions(BaseModel):
    questions: list[Text]
    noncommittal: bool


PROMPTS = {
    "claims": """
List the factual claims that `response` makes. Each claim is one short sentence that stands alone,
with names in place of pronouns, in the response's language. Read a bare answer together with
`question`. Add nothing, and leave out courtesies and remarks on what the speaker cannot tell.
`declines` is true if the response does not attempt an answer.
Reply: {"claims": ["..."], "declines": false}""",
    "support": """
For each of the numbered `claims`, in order, decide whether `contexts` state it or plainly imply it.
Use no knowledge of your own. A number, name or negation that differs makes the verdict false.
Give one finding for each claim, with a reason of a few words.
Reply: {"verdicts": [{"reason": "...", "verdict": true}]}""",
    "retrieval": """
`statements` make up the answer to `question`, and `contexts` were retrieved for it.
In `contexts`, give one finding for each numbered context, in order: true if it holds something
that helps to reach that answer, false if it is only on the same topic.
In `statements`, give one finding for each numbered statement, in order: true if the contexts
together state it or plainly imply it. Read a bare answer together with the question.
Use no knowledge of your own. Each reason is a few words.
Reply: {"contexts": [{"reason": "...", "verdict": true}], "statements": [the same]}""",
    "questions": """
Write three questions to which `response` would be the direct answer, in its language.
`noncommittal` is true if the response evades, or says that it does not know.
Reply: {"questions": ["...", "...", "..."], "noncommittal": false}""",
}
_PROMPTS_BEHIND = {
    "claims": ("claims", "support"),
    "correctness": ("claims", "support"),
    "retrieval": ("retrieval",),
    "relevance": ("questions",),
    "declines": ("claims",),
}
_SHORTEST_PIECE = 400  # characters; a context is halved no further to fit a model


class LlmJudge:
    """Made for one batch: it remembers that batch's claims, questions and vectors."""

    def __init__(self, llm: LLM, embedder: Embedder, prompts: Mapping[str, str]) -> None:
        self.name = llm.name
        self._llm = llm
        self._embedder = embedder
        self._prompts = PROMPTS | dict(prompts)
        self._replies: dict[str, Any] = {}
        self._vectors: dict[str, Vectors] = {}

    def identity(self, method: str) -> str:
        prompts = [messages(self._prompts[step], {}) for step in _PROMPTS_BEHIND[method]]
        return digest(self.name, prompts, self._embedder.name if method == "relevance" else None)

    def claims(self, question: str, response: str, contexts: Sequence[str]) -> Verdicts:
        return self._support("claim", self._claims_of(question, response).claims, contexts)

    def retrieval(
        self, question: str, answer: str, contexts: Sequence[str]
    ) -> tuple[Verdicts, Verdicts]:
        statements = _statements(answer)
        if not contexts:
            return (), _verdicts("statement", statements, _nothing(statements))

        def ask(some: Sequence[str]) -> tuple[list[Finding], list[Finding]]:
            reply = self._llm.ask(self._retrieval_request(question, statements, some))
            return reply.contexts, reply.statements

        useful, supported = _fitted(ask, contexts)
        return _verdicts("context", contexts, useful), _verdicts("statement", statements, supported)

    def relevance(self, question: str, response: str) -> Relevance:
        reverse = self._questions_for(response)
        if reverse.noncommittal:
            return Relevance(0.0, reason="the response is noncommittal")
        self._embed([question, *reverse.questions])
        cosines = [float(self._vectors[question] @ self._vectors[q]) for q in reverse.questions]
        verdicts = tuple(
            Verdict("question", text, None, round(_clipped(cosine), 6))
            for text, cosine in zip(reverse.questions, cosines, strict=True)
        )
        return Relevance(round(_clipped(sum(cosines) / len(cosines)), 6), verdicts)

    def prepare_relevance(
        self, pairs: Sequence[tuple[str, str]], each: Callable[..., Iterable[list[str]]]
    ) -> None:
        """Embeds a batch's questions together instead of in a call for each sample."""

        def texts(pair: tuple[str, str]) -> list[str]:
            with suppress(ModelFailure):  # relevance() meets it again, and reports it
                return [pair[0], *self._questions_for(pair[1]).questions]
            return []

        with suppress(ModelFailure):
            self._embed([text for some in each(texts, pairs) for text in some])

    def correctness(
        self, question: str, response: str, reference: str
    ) -> tuple[Verdicts, Verdicts]:
        def held_against(kind: Any, text: str, other: str) -> Verdicts:
            claims = self._claims_of(question, text).claims
            return self._support(kind, claims, [f"Question: {question}\nAnswer: {other}"])

        return (
            held_against("claim", response, reference),
            held_against("statement", reference, response),
        )

    def declines(self, question: str, response: str) -> bool:
        return self._claims_of(question, response).declines

    def rehearse(
        self, method: str, question: str, response: str, answer: str, contexts: Sequence[str]
    ) -> list[Request[Any]]:
        """What a method would send, with sentences in place of the model's claims."""

        def two_steps(text: str, against: Sequence[str]) -> list[Request[Any]]:
            support = self._support_request(_statements(text), against)
            return [self._claims_request(question, text), support]

        return {
            "claims": two_steps(response, contexts),
            "correctness": two_steps(response, [answer]) + two_steps(answer, [response]),
            "retrieval": [self._retrieval_request(question, _statements(answer), contexts)],
            "relevance": [self._questions_request(response)],
            "declines": [self._claims_request(question, response)],
        }[method]

    def _claims_of(self, question: str, response: str) -> Claims:
        if not response.strip():
            return Claims(claims=[], declines=True)
        claims: Claims = self._once(self._claims_request(question, response))
        return claims

    def _questions_for(self, response: str) -> Questions:
        if not response.strip():
            return Questions(questions=[], noncommittal=True)
        questions: Questions = self._once(self._questions_request(response))
        return questions

    def _once(self, request: Request[Any]) -> Any:
        key = digest(request.messages)
        if key not in self._replies:
            try:
                self._replies[key] = self._llm.ask(request)
            except ModelFailure as failure:
                self._replies[key] = failure
        if isinstance(self._replies[key], ModelFailure):
            raise self._replies[key]
        return self._replies[key]

    def _support(self, kind: Any, claims: Sequence[str], contexts: Sequence[str]) -> Verdicts:
        if not (claims and contexts):
            return _verdicts(kind, claims, _nothing(claims))

        def ask(some: Sequence[str]) -> tuple[list[Finding], list[Finding]]:
            return _nothing(some), self._llm.ask(self._support_request(claims, some)).verdicts

        return _verdicts(kind, claims, _fitted(ask, contexts)[1])

    def _embed(self, texts: Sequence[str]) -> None:
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(new, self._embedder.embed(new), strict=True))

    def _claims_request(self, question: str, response: str) -> Request[Claims]:
        def check(reply: Claims) -> None:
            # Else an answer that the judge skipped would pass as a refusal, outside the mean.
            if not (reply.claims or reply.declines or is_refusal(response)):
                raise ValueError("it lists no claim for a response that does not decline")

        material = {"question": question, "response": response}
        return Request("claims", messages(self._prompts["claims"], material), Claims, check)

    def _support_request(self, claims: Sequence[str], contexts: Sequence[str]) -> Request[Support]:
        material = {"contexts": list(contexts), "claims": _numbered(claims)}
        shape = exactly(Support, verdicts=len(claims))
        return Request("support", messages(self._prompts["support"], material), shape)

    def _retrieval_request(
        self, question: str, statements: Sequence[str], contexts: Sequence[str]
    ) -> Request[Retrieval]:
        material = {
            "question": question,
            "statements": _numbered(statements),
            "contexts": _numbered(contexts),
        }
        shape = exactly(Retrieval, contexts=len(contexts), statements=len(statements))
        return Request("retrieval", messages(self._prompts["retrieval"], material), shape)

    def _questions_request(self, response: str) -> Request[Questions]:
        # The real question is withheld: a judge that saw it would write it back.
        prompt = messages(self._prompts["questions"], {"response": response})
        return Request("questions", prompt, Questions, _three_questions)


def _three_questions(reply: Questions) -> None:
    if len(reply.questions) != 3 and not reply.noncommittal:
        raise ValueError(f"it holds {len(reply.questions)} questions, not 3")


def _fitted(
    ask: Callable[[Sequence[str]], tuple[list[Finding], list[Finding]]], contexts: Sequence[str]
) -> tuple[list[Finding], list[Finding]]:
    """Findings for each context and each claim. What is too long is judged in halves, never cut."""
    try:
        return ask(contexts)
    except TooLong:
        if len(contexts) == 1 and len(contexts[0]) < _SHORTEST_PIECE:
            raise
    middle = len(contexts) // 2
    halves = (contexts[:middle], contexts[middle:]) if middle else _halves(contexts[0])
    (useful, supported), (more_useful, more_supported) = (_fitted(ask, half) for half in halves)
    useful = useful + more_useful if middle else _either(useful, more_useful)
    return useful, _either(supported, more_supported)


def _halves(text: str) -> tuple[list[str], list[str]]:
    middle = len(text) // 2
    near = [start for start, _ in sentence_spans(text) if abs(start - middle) < middle / 2]
    cut = min(near, key=lambda start: abs(start - middle), default=middle)
    return [text[:cut]], [text[cut:]]


def _either(first: list[Finding], second: list[Finding]) -> list[Finding]:
    return [one if one.verdict else other for one, other in zip(first, second, strict=True)]


def _statements(answer: str) -> list[str]:
    return split_claims(answer) or [answer]


def _numbered(texts: Sequence[str]) -> dict[str, str]:
    return {str(number): text for number, text in enumerate(texts, 1)}


def _nothing(texts: Sequence[str]) -> list[Finding]:
    return [Finding(reason="nothing was retrieved", verdict=False)] * len(texts)


def _verdicts(kind: Any, texts: Sequence[str], findings: Sequence[Finding]) -> Verdicts:
    return tuple(
        Verdict(kind, text, finding.verdict, reason=finding.reason or None)
        for text, finding in zip(texts, findings, strict=True)
    )


def _clipped(value: float) -> float:
    return min(1.0, max(0.0, value))
