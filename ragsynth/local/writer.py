"""The prompt for a small writer: worked examples, then only the topic and one fact.

Given a whole passage and rules, a small model ignores the focus and invents. So the fact is chosen
for it, and is the evidence. It picks its answer first, which keeps the question to one specific
thing. The examples show a question put in words that its fact does not use.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from ragsynth.candidates import Assignment, Brief, Passage, Written
from ragsynth.errors import Unusable
from ragsynth.protocols import LLM, Request
from ragsynth.text.prompts import messages
from ragsynth.text.sentences import uncited
from ragsynth.text.words import language


class _Answer(BaseModel):
    answer: str


class _Question(_Answer):
    question: str


_ASKS = re.compile("[?？]|か。?$|教えて")
_ASKS_FOR_SOMETHING = re.compile(
    r"^(?!(?:is|are|was|were|do|does|did|can|could|has|have|should|will)\b)"
    r".*\b(?:how|what|when|where|which|who|whom|whose|why)\b"
    r"|[何誰幾]|なに|なん|なぜ|だれ|いつ(?!で?も)|いく[つら]|(?<![なほ])ど[うこちのれんなっ]|は[?？]|教えて",
    re.I,
)
_INSTRUCTIONS = {
    "en": (
        "You write test questions for a search system. Given a topic and one fact, first copy from "
        "the fact one specific detail: a name, date, number, place or thing. That is the answer. "
        "Then write the short question that it answers, as asked by a person who knows the topic's "
        "name but has never seen the fact. Name the subject, ask for one thing, leave out the "
        "fact's other details, and use everyday words instead of the fact's own."
    ),
    "ja": (
        "検索システムのテスト用の質問を作ります。トピックと事実を一つ示すので、まず名前、日付、数、場所、"
        "物などの具体的な語句を事実から一つ抜き出してください。それが答えです。次に、文章を見たことのない"
        "人がその答えを知るためにする短い質問を日本語で書きます。主題の名前を入れ、一つのことだけを、"
        "文章とは違う日常の言葉で尋ねます。"
    ),
}
# Topic, fact, question, terse query, answer.
_EXAMPLES = {
    "en": (
        (
            "Harlow Viaduct",
            "Construction of the structure, which spans the Teme valley on nine brick arches, "
            "concluded in 1874.",
            "When was the Harlow Viaduct finished?",
            "harlow viaduct year finished",
            "1874",
        ),
        (
            "Paper Lanterns (film)",
            "Paper Lanterns is a 1998 drama released by Northgate Pictures and shot in Lisbon.",
            "Where did they make the movie Paper Lanterns?",
            "paper lanterns movie filming location",
            "Lisbon",
        ),
        (
            "Marsh fever in cattle: a field study of three herds",
            "Transmission of the disease occurs primarily via sand fly bites in the wet season.",
            "How do cows catch marsh fever?",
            "how cows catch marsh fever",
            "via sand fly bites",
        ),
        (
            "Tessel Router > Warranty",
            "Purchasers obtain a full reimbursement provided the unit is sent back within 45 days.",
            "How long do I have to return a Tessel Router?",
            "tessel router return time limit",
            "45 days",
        ),
        (
            "Night Ferry (TV series)",
            "In the second season the captain is portrayed by Ilse Varga, who had earlier appeared "
            "on stage.",
            "Who plays the captain in Night Ferry?",
            "night ferry captain actor",
            "Ilse Varga",
        ),
        (
            "Kelda moth",
            "The species is native to the highland forests of Peru, where its larvae consume ferns "
            "and mosses.",
            "What do Kelda moth caterpillars eat?",
            "kelda moth caterpillar food",
            "ferns and mosses",
        ),
        (
            "Effects of drought on orchard pests",
            "Leaf curl, which is induced by the fungus Taphrina, remains widespread and is costly "
            "to growers.",
            "What causes leaf curl?",
            "leaf curl cause",
            "the fungus Taphrina",
        ),
    ),
    "ja": (
        (
            "春野大橋",
            "照川の谷に架かるこの橋は、6年の工事を経て1874年に竣工した。",
            "春野大橋ができたのは何年ですか？",
            "春野大橋 完成 何年",
            "1874年",
        ),
        (
            "テッセルルーター > 保証",
            "納品から45日以内に本体を返送した場合、購入代金の全額が払い戻されます。",
            "テッセルルーターはいつまで返品できますか？",
            "テッセルルーター 返品 期限",
            "納品から45日以内",
        ),
        (
            "ケルダガ",
            "本種はペルーの高地の森林を原産とし、幼虫はシダを食べる。",
            "ケルダガはもともとどこにいた虫ですか？",
            "ケルダガ もともとの生息地",
            "ペルーの高地の森林",
        ),
    ),
}


_FROM_MEMORY = 'Answer `question` in five words at most. Reply: {"answer": "..."}'
_MEMORY_TOKENS = 20  # a small model that goes on longer does not know


@dataclass(frozen=True)
class LocalWriter:
    """Each method is handed `general`, which does the same by the hosted models' prompt."""

    llm: LLM
    prompts: Mapping[str, str]

    def write(self, general: Callable[..., Written], task: Assignment, brief: Brief) -> Written:
        if task.question_type == "factoid" and "write" not in self.prompts:
            reply = self.llm.ask(Request("write", _prompt(task, brief.audience), _Question))
            written = Written(reply.question, reply.answer, (task.passages[0].fact,))
        else:
            written = general(task, brief)
        fault = _fault_in(written.question.strip()) if task.style == "question" else None
        return replace(written, fault=fault)

    def answer(self, general: Callable[..., Written], question: str, passage: Passage) -> Written:
        return general(question, replace(passage, chunk=replace(passage.chunk, text=passage.fact)))

    def closed_book(self, general: object, questions: Sequence[str]) -> list[str]:
        [question] = questions
        sent = messages(self.prompts.get("closed_book", _FROM_MEMORY), {"question": question})
        try:
            request = Request("closed_book", sent, _Answer, max_tokens=_MEMORY_TOKENS)
            return [self.llm.ask(request).answer]
        except Unusable:
            return [""]


def _prompt(task: Assignment, audience: str | None) -> list[dict[str, str]]:
    [passage] = task.passages
    tongue = "ja" if language(passage.text) == "ja" else "en"
    instructions = _INSTRUCTIONS[tongue] + (f"\nThe person is: {audience}" if audience else "")
    turns = [("system", instructions)]
    for topic, fact, question, query, answer in _EXAMPLES[tongue]:
        reply = {"answer": answer, "question": query if task.style == "query" else question}
        turns += [
            ("user", _case(topic, fact)),
            ("assistant", json.dumps(reply, ensure_ascii=False)),
        ]
    avoid = f"\nDo not ask: {_line(task.failed.user_input)}" if task.failed else ""
    turns.append(("user", _case(passage.topic, uncited(passage.fact)) + avoid))
    return [{"role": role, "content": content} for role, content in turns]


def _fault_in(question: str) -> str | None:
    if not _ASKS.search(question):
        return "it is a statement, not a question"
    if not _ASKS_FOR_SOMETHING.search(question):
        return "it asks for a yes or no, which a few copied words do not give"
    return None


def _case(topic: str, fact: str) -> str:
    return f"Topic: {_line(topic)}\nFact: {_line(fact)}"


def _line(text: str) -> str:
    return " ".join(text.split())
