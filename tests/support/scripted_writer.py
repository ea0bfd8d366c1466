"""The scripted server's part in building a set, and a corpus that it can write about."""

import random
import re
import zlib

from ragsynth.text.words import content_words

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_SUBJECT = re.compile(r"The (\w+ \w+) is rated|(\w+?)の定格")
_RATING = re.compile(r"(?:rated for |の定格は)(\d+)")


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


def one_in(count, text):
    return zlib.crc32(str(text).encode()) % count == 0


def _subject(shown):
    """An outline's first words name a part or, of a very short section, only the product."""
    text = shown.get("opening") or shown.get("focus") or shown.get("text", "")
    if found := re.search(r"The ([A-Z]\w+ \w+)|^(\w+?)の", text):
        return found[1] or found[2]
    return shown["topic"].split(" > ")[-1]


def _questions(kind, item):
    first, *others = map(_subject, item.get("outlines") or item["passages"])
    if not first.isascii():
        return [f"{first}は何回もちますか？"]
    if kind == "unanswerable":
        return [f"Who sells a {first} cheaply?"]
    if kind in ("multi_hop", "comparison") and others:
        return [f"Which lasts longer, a {first} or a {others[0]}?"]
    return [
        f"{first} lifetime usage" if item["style"] == "query" else f"How long will a {first} last?"
    ]


def ask(material):
    items = material["items"].values()
    return {"items": [{"questions": _questions(material["type"], item)} for item in items]}


def _lines(passages):
    return {int(n): line for passage in passages for n, line in passage["lines"].items()}


def _answering(question, passages):
    """The lines that rate what the question names, if it asks for a rating."""
    if not re.search("last|lifetime|何回", question):
        return {}
    rated = {n: _SUBJECT.search(line) for n, line in _lines(passages).items()}
    subjects = {n: found[1] or found[2] for n, found in rated.items() if found}
    named = {n: subject for n, subject in subjects.items() if subject in question}
    return {n: _lines(passages)[n] for n in named}


def _statement(line):
    subject, rating = _SUBJECT.search(line), _RATING.search(line)[1]
    return f"A {subject[1]} lasts {rating} cycles." if subject[1] else f"{rating}回もちます。"


def reference(material):
    for number, question in material["questions"].items():
        if found := _answering(question, material["passages"]):
            some = list(found.items())[: 2 if "longer" in question else 1]
            facts = [{"fact": _statement(line), "lines": [n]} for n, line in some]
            text = " ".join(each["fact"] for each in facts)
            return {
                "question": int(number),
                "type": "factoid",
                "reference": text,
                "key_facts": facts,
            }
    kind = "chit_chat" if "thanks" in question else "factoid"
    return {"question": 0, "type": kind, "reference": "", "key_facts": []}


def _other(item, passage):
    found = _answering(item["question"], [passage])
    if not found:
        return {"answer": "none", "lines": []}
    same = all(_RATING.search(line)[1] in (item["reference"] or "") for line in found.values())
    answer = "partly" if "longer" in item["question"] else "same" if same else "different"
    return {"answer": answer, "lines": list(found)}


def verify(material):
    def one(item):
        numbers = re.findall(r"\d+", item["reference"] or "")
        return {
            "standalone": not re.search(r"\bthe text\b|\bit\b", item["question"]),
            "gives_away": bool(numbers) and numbers[0] in item["question"],
            "supported": all(number in " ".join(item["evidence"]) for number in numbers),
            "answers": True,
            "fits_type": True,
            "others": [_other(item, passage) for passage in item["other_passages"]],
        }

    return {"items": [one(item) for item in material["items"].values()]}


def locate(material):
    def places(statement):
        words = set(content_words(statement))
        lines = _lines(material["passages"]).items()
        return [
            [n] for n, line in lines if len(words & set(content_words(line))) > 0.7 * len(words)
        ]

    return {"statements": [{"places": places(each)} for each in material["statements"].values()]}


def closed_book(material):
    return {"answers": [""] * len(material["questions"])}


def recalled(material):
    def given(item):
        return sum(re.search(r"\d+", fact)[0] in item["answer"] for fact in item["key_facts"])

    return {"given": [given(item) for item in material["items"].values()]}


def paraphrases(material):
    first, second = material["first"], material["second"]
    words, others = (set(content_words(each["question"])) for each in (first, second))
    return {"same": first["answer"] == second["answer"] if first["answer"] else words == others}


def follow_up(material):
    subject = re.sub(r"How long will a | last\?| lifetime usage", "", material["question"])
    opening, reply = f"What is a {subject}?", "It is a part in ordinary service."
    return {"opening": opening, "reply": reply, "follow_up": "How long will it last?"}


def verify_follow_up(material):
    needs_history = " it " in material["question"]
    return {"needs_history": needs_history, "same": True, "gives_away": False}


SCRIPTS = {
    script.__name__: script
    for script in (
        *(ask, reference, verify, locate, closed_book, recalled, paraphrases),
        *(follow_up, verify_follow_up),
    )
}
