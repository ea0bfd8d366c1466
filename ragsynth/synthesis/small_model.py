"""The prompt for a small writer: worked examples, then only the topic and one fact.

Given a whole passage and rules, a small model ignores the focus and invents. So the fact is chosen
for it, and is the evidence. The examples show a question put in words that its fact does not use.
"""

import json

from pydantic import BaseModel

from ragsynth.synthesis.candidates import Task
from ragsynth.text.words import language


class Written(BaseModel):
    question: str
    answer: str


_INSTRUCTIONS = {
    "en": (
        "You write test questions for a search system. Given a topic and one fact, write the short "
        "question that a person who has never seen the text would ask to learn that fact. Name the "
        "subject, ask for one thing, and use simple everyday words instead of the fact's own. The "
        "answer is a few words copied from the fact."
    ),
    "ja": (
        "検索システムのテスト用の質問を作ります。トピックと事実を一つ示すので、文章を見たことのない人が"
        "その事実を知るためにする短い質問を日本語で書いてください。主題の名前を入れ、一つのことだけを、"
        "文章とは違う日常の言葉で尋ねます。答えは事実から数語を抜き出します。"
    ),
}
# Topic, fact, question, terse query, answer.
_EXAMPLES = {
    "en": (
        (
            "Harlow Viaduct",
            "Construction of the structure, which spans the Teme valley, concluded in 1874.",
            "What year was the Harlow Viaduct finished?",
            "harlow viaduct year finished",
            "1874",
        ),
        (
            "Paper Lanterns (film)",
            "Paper Lanterns is a 1998 drama released by Northgate Pictures and shot in Lisbon.",
            "Which studio put out the movie Paper Lanterns?",
            "paper lanterns movie studio",
            "Northgate Pictures",
        ),
        (
            "Marsh fever in cattle: a field study",
            "We found that transmission occurs primarily via sand fly bites in the wet season.",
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
            "Kelda moth",
            "The species is native to the highland forests of Peru, where it feeds on ferns.",
            "Where do Kelda moths come from?",
            "kelda moth home region",
            "the highland forests of Peru",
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


def prompt(task: Task, audience: str | None) -> list[dict[str, str]]:
    [passage] = task.passages
    tongue = "ja" if language(passage.text) == "ja" else "en"
    instructions = _INSTRUCTIONS[tongue] + (f"\nThe person is: {audience}" if audience else "")
    turns = [("system", instructions)]
    for topic, fact, question, query, answer in _EXAMPLES[tongue]:
        reply = {"question": query if task.style == "query" else question, "answer": answer}
        turns += [
            ("user", _case(topic, fact)),
            ("assistant", json.dumps(reply, ensure_ascii=False)),
        ]
    avoid = f"\nDo not ask: {_line(task.failed.user_input)}" if task.failed else ""
    turns.append(("user", _case(passage.topic, passage.fact) + avoid))
    return [{"role": role, "content": content} for role, content in turns]


def _case(topic: str, fact: str) -> str:
    return f"Topic: {_line(topic)}\nFact: {_line(fact)}"


def _line(text: str) -> str:
    return " ".join(text.split())
