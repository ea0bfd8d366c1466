"""The scripted server's part in building a set, and a corpus that it can write about."""

import random
import re

from ragsynth.text.sentences import sentences
from ragsynth.text.words import content_words, language

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_FACT = re.compile(r"The (\w+) (\w+) is rated for (\d+) \w+")
_JAPANESE_FACT = re.compile(r"(\w+?)の定格は(\d+)")


def word(rng):
    return "".join(rng.choices(_SYLLABLES, k=3))


def fact(name, part, number):
    return f"The {name} {part} is rated for {number} cycles in ordinary service."


def documents(count, facts=4, seed=0):
    rng = random.Random(seed)
    made = {}
    for number in range(count):
        name = word(rng).title()
        lines = [fact(name, word(rng), rng.randrange(100, 99_999)) for _ in range(facts)]
        made[f"doc{number:02}.md"] = f"# {name}\n\n" + "\n\n".join(lines) + "\n"
    return made


def write_corpus(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def write(material):
    first, *others = (passage["focus"] for passage in material["passages"])
    if language(first) == "ja":
        name, number = _JAPANESE_FACT.search(first).groups()
        return {
            "evidence": first,
            "answer": f"{number}回",
            "question": f"{name}は何回もちますか？",
        }
    found = _FACT.search(first)
    if not found:
        return {"evidence": "", "answer": "", "question": ""}
    name, part, number = found.groups()
    terse = material["style"] == "query"
    question = f"{name} {part} lifetime usage" if terse else f"How long will a {name} {part} last?"
    reply = {"evidence": first, "answer": f"{number} cycles", "question": question}
    if material["type"] == "unanswerable":
        return {"evidence": "", "answer": "", "question": f"Who sells a {name} {part} cheaply?"}
    if material["type"] == "multi_hop":
        other = _FACT.search(others[0])
        question = f"Which lasts longer, a {name} {part} or a {other[1]} {other[2]}?"
        reply |= {"question": question, "second_evidence": others[0]}
    return reply


def answer(material):
    asked = set(content_words(material["question"]))
    best = max(sentences(material["passage"]), key=lambda s: len(asked & set(content_words(s))))
    return {"evidence": best, "answer": f"{_FACT.search(best)[3]} cycles"}


def _other(item, passage):
    subject = re.search(r"will a (\w+ \w+) last", item["question"])
    for sentence in sentences(passage) if subject else ():
        if subject[1] in sentence:
            same = (item["reference"] or "?") in sentence
            return {"quote": sentence, "answer": "same" if same else "different"}
    return {"quote": "", "answer": "none"}


def check(material):
    def one(item):
        numbers = re.findall(r"\d+", item["reference"] or "")
        return {
            "supported": all(number in " ".join(item["evidence"]) for number in numbers),
            "answers": True,
            "standalone": True,
            "needs_both": len(item["evidence"]) == 2,
            "others": [_other(item, passage) for passage in item["other_passages"]],
        }

    return {"items": [one(item) for item in material["items"].values()]}


def closed_book(material):
    return {"answers": [""] * len(material["questions"])}


SCRIPTS = {"write": write, "answer": answer, "check": check, "closed_book": closed_book}
