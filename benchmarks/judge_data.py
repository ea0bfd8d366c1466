"""The labelled cases that the local judge is fitted to and measured on."""

import json
import random
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz import fuzz

from benchmarks.judge_paraphrases import ENGLISH, JAPANESE, rewordings
from ragsynth.errors import ModelFailure
from ragsynth.local import nli
from ragsynth.local.reading import Claim, reading
from ragsynth.records import digest
from ragsynth.text.claims import split_claims
from ragsynth.text.sentences import sentence_spans, sentences

Row = dict[str, Any]
RESPONSE_SETS = ("ragtruth-qa", "mtrag", "jnli", "jhars")
QA_SETS = ("xquad-en", "qed-nq", "jsquad")


@dataclass(frozen=True)
class Case:
    kind: str
    group: str
    text: str
    contexts: tuple[str, ...]
    label: bool
    question: str = ""
    lead: str = ""


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def responses(data: Path, name: str) -> list[Row]:
    return read(data / "judge" / f"{name}.jsonl")


def remember_model_outputs(path: Path) -> None:
    """Keeps each model output on disk, so that a second run or fold costs no model time."""
    store = sqlite3.connect(path, isolation_level=None, timeout=60)
    store.execute("pragma synchronous = off")
    store.execute("create table if not exists outputs (key text primary key, value real)")
    store.execute("create table if not exists meanings (key text primary key, value blob)")

    def remembering(compute, table, dump, load):
        def remembered(*call):
            key = digest(*call)
            if found := store.execute(
                f"select value from {table} where key = ?", (key,)
            ).fetchone():
                return load(found[0])
            value = compute(*call)
            store.execute(f"insert or replace into {table} values (?, ?)", (key, dump(value)))
            return value

        return remembered

    nli.log_odds = remembering(nli.log_odds, "outputs", float, float)
    nli.meaning = remembering(nli.meaning, "meanings", bytes, partial(np.frombuffer, dtype="f4"))


def labelled_claims(data: Path, name: str) -> Iterator[Case]:
    """Claims with the annotators' labels. Not for mtrag, whose labels are of whole responses."""
    for row in responses(data, name):
        wrong = [(span["start"], span["end"]) for span in row.get("spans", [])]
        for sentence in row.get("sentences", []):
            if sentence["type"] != "No_hallucination":
                start = row["response"].find(sentence["text"])
                wrong.append((start, start + len(sentence["text"])))
        for claim in claims_of(row["user_input"], row["response"]):
            place = fuzz.partial_ratio_alignment(claim.text, row["response"])
            assert place is not None
            touched = any(min(place.dest_end, b) - max(place.dest_start, a) > 3 for a, b in wrong)
            label = not touched if wrong else bool(row["label"])
            contexts = tuple(row["retrieved_contexts"])
            yield Case(name, str(row["group"]), claim.text, contexts, label, lead=claim.lead)


def claims_of(question: str, response: str) -> tuple[Claim, ...]:
    try:
        return reading(question, response).claims
    except ModelFailure:
        return ()


def reworded_sentences(language: str, held_out: bool) -> list[Case]:
    return [
        Case(kind, f"{language} {position}", text, (passage,), kind == "paraphrase")
        for position, passage, *texts in rewordings(ENGLISH if language == "en" else JAPANESE)
        if position % 2 == held_out
        for kind, text in zip(("paraphrase", "distortion"), texts, strict=True)
    ]


def questions(data: Path, name: str, held_out: bool) -> list[Row]:
    """Half of the documents' questions, shuffled, each with its paragraph and answer sentence."""
    documents = read(data / "qa" / name / "corpus.jsonl")
    texts = {d["doc_id"]: d["text"] for at, d in enumerate(documents) if at % 2 == held_out}
    rows = [r for r in read(data / "qa" / name / "questions.jsonl") if r["doc_id"] in texts]
    for row in rows:
        paragraph = texts[row["doc_id"]][row["para_start"] : row["para_end"]]
        at = row["start"] - row["para_start"]
        holding = (paragraph[a:b] for a, b in sentence_spans(paragraph) if b > at)
        row |= {"paragraph": paragraph, "sentence": next(holding, paragraph)}
    random.Random(0).shuffle(rows)
    return rows


def edited_sentences(data: Path, language: str, held_out: bool, each: int) -> list[Case]:
    """Sentences of Wikipedia paragraphs: as they are, and with a number, name or 'not' changed."""
    rows = questions(data, "xquad-en" if language == "en" else "jsquad", held_out)
    people = [row for row in rows if _names_a_person(row)]
    rng = random.Random(0)
    found: dict[str, dict[str, Case]] = {"verbatim": {}, "number": {}, "name": {}, "negation": {}}
    for row in rows:
        sentence = row["sentence"]
        if split_claims(sentence) != [sentence] or len(sentences(sentence)) > 1:
            continue
        changed = {
            "verbatim": sentence,
            "number": _other_number(sentence, rng),
            "name": _other_name(row, people),
            "negation": _negated(sentence),
        }
        for kind, text in changed.items():
            if text and len(found[kind]) < each:
                case = Case(kind, row["doc_id"], text, (row["paragraph"],), kind == "verbatim")
                found[kind].setdefault(sentence, case)
    return [case for cases in found.values() for case in cases.values()]


def short_answers(data: Path, name: str, held_out: bool, count: int) -> list[Case]:
    """A short reference with the right paragraph, with wrong ones, and another answer in it."""
    rows = questions(data, name, held_out)
    cases = []
    for row in rows[:count]:
        answer, paragraph = row["reference"], row["paragraph"]
        elsewhere = [other for other in rows if other["paragraph"] != paragraph]
        elsewhere.sort(key=lambda other: other["doc_id"] != row["doc_id"])
        lacking = (o["paragraph"] for o in elsewhere if answer not in o["paragraph"])
        whole = re.compile(rf"(?<![A-Za-z0-9]){re.escape(answer)}(?![A-Za-z0-9])")
        holding = (
            other["paragraph"]
            for other in elsewhere
            if other["doc_id"] != row["doc_id"] and whole.search(other["paragraph"])
        )
        rivals = (
            other["reference"]
            for other in rows
            if other["paragraph"] == paragraph
            and fuzz.partial_ratio(other["reference"], answer) < 60
        )
        for kind, text, context in (
            ("right passage", answer, paragraph),
            ("wrong passage", answer, next(lacking, None)),
            ("wrong passage that holds the words", answer, next(holding, None)),
            ("wrong answer from the right passage", next(rivals, None), paragraph),
        ):
            if text and context:
                label = kind == "right passage"
                cases.append(Case(kind, row["doc_id"], text, (context,), label, row["user_input"]))
    return cases


def replies(data: Path, held_out: bool, count: int) -> list[Case]:
    """Responses with their own question, and with a question from another group."""
    sources = {
        name: [
            (row["user_input"], row["response"], str(row["group"]))
            for row in responses(data, name)
            if int(digest(row["group"]), 16) % 2 == held_out
            if claims_of(row["user_input"], row["response"])
        ]
        for name in ("ragtruth-qa", "jhars")
    }
    for name in ("xquad-en", "jsquad"):
        rows = questions(data, name, held_out)
        sources[f"{name} sentence"] = [(r["user_input"], r["sentence"], r["doc_id"]) for r in rows]
        sources[f"{name} bare"] = [(r["user_input"], r["reference"], r["doc_id"]) for r in rows]
    rng = random.Random(0)
    cases = []
    for kind, found in sources.items():
        for question, response, group in rng.sample(found, min(count, len(found))):
            other = rng.choice([asked for asked, _, there in found if there != group])
            cases.append(Case(kind, group, response, (), True, question))
            cases.append(Case(kind, group, response, (), False, other))
    return cases


def _names_a_person(row: Row) -> bool:
    return bool(
        re.search(r"\b[Ww]hom?\b|誰|だれ", row["user_input"])
        and re.fullmatch(r"[A-Z][\w.]+(?: [A-Z][\w.]*){0,2}|[ァ-ー・一-鿿]{2,14}", row["reference"])
    )


def _other_name(row: Row, people: list[Row]) -> str | None:
    """Prefers a name from the same paragraph, which word overlap cannot tell from the right one."""
    if not _names_a_person(row) or row["reference"] not in row["sentence"]:
        return None
    others = [
        other["reference"]
        for other in sorted(people, key=lambda other: other["doc_id"] != row["doc_id"])
        if other["reference"] not in row["sentence"]
        and fuzz.partial_ratio(other["reference"], row["reference"]) < 60
    ]
    name = next((other for other in others if other in row["paragraph"]), others[0])
    return str(row["sentence"].replace(row["reference"], name, 1))


def _other_number(sentence: str, rng: random.Random) -> str | None:
    found = list(re.finditer(r"[0-9]+", sentence))
    if not found:
        return None
    number = rng.choice(found)
    other = str(int(number[0]) + rng.randint(1, 5)).zfill(len(number[0]))
    return sentence[: number.start()] + other + sentence[number.end() :]


_NEGATIONS = (
    (r"\b(is|are|was|were|can|will|would|could) (?!not\b|no\b)", r"\1 not "),
    (r"である。$", "ではない。"),
    (r"ている。$", "ていない。"),
    (r"(され|られ|てい)た。$", r"\1なかった。"),
    (r"(され|られ)る。$", r"\1ない。"),
    (r"(?<=[一-鿿]{2})した。$", "しなかった。"),
)


def _negated(sentence: str) -> str | None:
    for pattern, negated in _NEGATIONS:
        if re.search(pattern, sentence):
            return re.sub(pattern, negated, sentence, count=1)
    return None
