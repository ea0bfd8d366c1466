"""An exported run: one file that holds an Evaluation, to commit as a baseline.

It is a header and one record for each question, so that a diff shows the questions that changed.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError

from ragsynth.errors import InputError
from ragsynth.records import Diagnosis, Estimate, Evaluation, Golden, Reply, Run, Sample, Score
from ragsynth.store.atomic import atomic
from ragsynth.text.decoding import decode

FORMAT_VERSION = 1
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
    content = TypeAdapter(_File).dump_python(whole, mode="json")
    try:
        with atomic(path) as file:
            if suffix == ".json":
                file.write(json.dumps(content, ensure_ascii=False, indent=1).encode() + b"\n")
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
        version = int(content["ragsynth_run"])
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (ValueError, LookupError, TypeError):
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


def _lines(content: dict[str, Any]) -> list[str]:
    header = {key: value for key, value in content.items() if key != "questions"}
    return [json.dumps(record, ensure_ascii=False) for record in (header, *content["questions"])]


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
    header, *questions = map(json.loads, lines)
    return {**header, "questions": questions}


def _fault(whole: _File) -> str | None:
    if len(whole.questions) != whole.n_questions:
        return f"it holds {len(whole.questions)} of its {whole.n_questions} questions"
    for question in whole.questions:
        for score in question.scores:
            if score.value is not None and not 0 <= score.value <= 1:
                return f"{score.metric} of {score.golden_id} is not within 0 to 1"
    return None
