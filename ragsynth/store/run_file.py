"""An exported run: one file that holds an Evaluation, to commit as a baseline.

All that differs between two runs of one system is on the first line. A line follows for each mean,
each question and each text that is needed twice, so that a diff shows what changed.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError

from ragsynth.errors import InputError
from ragsynth.records import (
    Diagnosis,
    Estimate,
    Evaluation,
    Golden,
    Reply,
    Run,
    Sample,
    Score,
    digest,
)
from ragsynth.store.atomic import atomic
from ragsynth.text.decoding import decode

FORMAT_VERSION = 2
_LISTS = ("estimates", "questions", "texts")
SUFFIXES = (".json", ".jsonl", ".parquet")


@dataclass(frozen=True)
class _Question:
    golden: Golden
    reply: Reply
    scores: tuple[Score, ...]
    diagnosis: Diagnosis | None = None


@dataclass(frozen=True)
class _File:
    ragsynth_run: int  # the format version
    run: Run
    estimates: tuple[Estimate, ...]
    n_questions: int  # shows up a file that was cut short between two lines
    questions: tuple[_Question, ...]


def write_run(path: Path, evaluation: Evaluation) -> None:
    suffix = _suffix(path)
    scores = defaultdict(list)
    for score in evaluation.scores:
        scores[score.golden_id].append(score)
    diagnoses = {diagnosis.golden_id: diagnosis for diagnosis in evaluation.diagnoses}
    questions = tuple(
        _Question(
            s.golden, s.reply, tuple(scores[s.golden.golden_id]), diagnoses.get(s.golden.golden_id)
        )
        for s in evaluation.samples
    )
    whole = _File(FORMAT_VERSION, evaluation.run, evaluation.estimates, len(questions), questions)
    content = _packed(TypeAdapter(_File).dump_python(whole, mode="json", exclude_defaults=True))
    try:
        with atomic(path) as file:
            if suffix == ".json":
                file.write(_document(content).encode())
            elif suffix == ".jsonl":
                file.writelines(line.encode() + b"\n" for line in _lines(content))
            else:
                pq.write_table(pa.table({"record": _lines(content)}), file, compression="zstd")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def read_run(path: Path) -> Evaluation:
    again = "Make one with `ragsynth export --run RUN FILE`."
    try:
        content = _content(path)
        if (version := int(content["ragsynth_run"])) == FORMAT_VERSION:
            content = _unpacked(content)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{path} is not an exported run, or is damaged. {again} "
            "A file of replies must go through `ragsynth score` first."
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer ragsynth. Upgrade to read it.")
    try:
        whole = TypeAdapter(_File).validate_python(content)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path} is damaged at {where}: {problem['msg']}. {again}") from None
    if fault := _fault(whole):
        raise InputError(f"{path} is damaged: {fault}. {again}")
    return Evaluation(
        whole.run,
        tuple(Sample(question.golden, question.reply) for question in whole.questions),
        tuple(score for question in whole.questions for score in question.scores),
        whole.estimates,
        tuple(question.diagnosis for question in whole.questions if question.diagnosis),
    )


def _suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path}: the name of an exported run must end in {', '.join(SUFFIXES)}.")
    return suffix


def _packed(content: dict[str, Any]) -> dict[str, Any]:
    questions = content.pop("questions")
    content["latency_ms"] = [each["reply"].pop("latency_ms", None) for each in questions]
    for score in (score for each in questions for score in each["scores"]):
        del score["golden_id"]
    counts: Counter[str] = Counter()
    _walk(questions, lambda text: counts.update([text]))
    names = {t: digest(t, length=12) for t, n in counts.items() if n > 1 and len(t.encode()) > 32}
    return content | {
        "estimates": content.pop("estimates"),
        "questions": _walk(questions, lambda text: [None, names[text]] if text in names else text),
        "texts": sorted([name, text] for text, name in names.items()),
    }


def _unpacked(content: dict[str, Any]) -> dict[str, Any]:
    texts = dict(content["texts"])

    def restored(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: restored(item) for key, item in value.items()}
        if isinstance(value, list):
            return texts[value[1]] if value[:1] == [None] else list(map(restored, value))
        return value

    questions = restored(content["questions"])
    for each, latency in zip(questions, content["latency_ms"], strict=False):
        each.get("reply", {})["latency_ms"] = latency
        for score in each["scores"]:
            score["golden_id"] = each["golden"]["golden_id"]
    return content | {"questions": questions}


def _walk(value: Any, on_text: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _walk(item, on_text) for key, item in value.items()}
    if isinstance(value, list):
        return [_walk(item, on_text) for item in value]
    return on_text(value) if isinstance(value, str) else value


def _header(content: dict[str, Any]) -> str:
    return _json({key: value for key, value in content.items() if key not in _LISTS})


def _document(content: dict[str, Any]) -> str:
    lists = (f'"{key}":[\n' + ",\n".join(map(_json, content[key])) + "\n]" for key in _LISTS)
    return ",\n".join([_header(content).removesuffix("}"), *lists]) + "}\n"


def _lines(content: dict[str, Any]) -> list[str]:
    return [_header(content), *(_json({key: item}) for key in _LISTS for item in content[key])]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _content(path: Path) -> Any:
    suffix = _suffix(path)
    if suffix == ".parquet":
        with path.open("rb") as file:
            lines = pq.ParquetFile(file).read()["record"].to_pylist()
    else:
        text = (decode(path.read_bytes()) or "").removeprefix("\ufeff")
        if suffix == ".json":
            return json.loads(text)
        lines = [line for line in text.split("\n") if line.strip()]
    header, *records = map(json.loads, lines)
    if header["ragsynth_run"] == 1:
        return {**header, "questions": records}
    return header | {key: [each[key] for each in records if key in each] for key in _LISTS}


def _fault(whole: _File) -> str | None:
    if len(whole.questions) != whole.n_questions:
        return f"it holds {len(whole.questions)} of its {whole.n_questions} questions"
    for question in whole.questions:
        for score in question.scores:
            if score.value is not None and not 0 <= score.value <= 1:
                return f"{score.metric} of {score.golden_id} is not within 0 to 1"
    return None
