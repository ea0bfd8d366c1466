"""Citation marks in a response: where they stand, and which retrieved contexts they point at."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ragsynth.text.sentences import sentence_spans

LABEL = r"(?:passage|document|doc|source|context|chunk|ref|reference|citation|cite)s?"
_LABELS = rf"(?:{LABEL}|出典|参考|参照|資料|文書)"
_MARK = re.compile(
    r"(?P<code>```(?:[^`]|`(?!``))*+(?:```|\Z)|`[^`\n]{1,300}+`)"
    r"|\[\[?(?P<square>[^\[\]\n]{1,200}+)\]\]?(?P<link>\([^()\s]{0,500}+\))?"
    r"|【(?P<wide>[^【】\n]{1,200}+)】"
    r"|[(（](?P<round>[^()（）\n]{1,200}+)[)）]"
    r"|<sup>(?P<raised>[\[\]\d, ]{1,30}+)</sup>"
    r"|##(?P<from_zero>\d{1,3})\$\$"
    rf"|\baccording to (?P<prose>{LABEL} #?\d{{1,3}})\b,?",
    re.I,
)
_OPENER = re.compile(r"(?:see|from|in|as \w{1,20} in|according to) ", re.I)
_NAMED = re.compile(rf"{_LABELS} ?: ?(.+)", re.I)
_NUMBERS = re.compile(
    rf"(?:(id):? ?|({_LABELS})[ _]?#?|\^)?(\d{{1,3}})(?: ?[-–] ?(\d{{1,3}}))?", re.I
)
_PLACE = re.compile(r"(?:pp?\.?|pages?|step|lines?|section|§) ?\d[\d .–-]*|\d+ ?ページ", re.I)
_FILE = re.compile(r"\w\.(?:pdf|docx?|pptx?|xlsx?|md|mdx|txt|html?|rst|csv|jsonl?|epub)\b", re.I)
_PAGED_FILE = re.compile(r"\w\.(?:pdf|docx|pptx)\b", re.I)
_ID = re.compile(r"(?=\D*+\d)(?=[^A-Za-z]*+[A-Za-z])(?=[^_:#/-]*+[_:#/-]|\w{8})[\w.:#/-]+")
_LIST_HEAD = re.compile(
    rf"^[#*_ \t]*+(?:{_LABELS}|参考文献|参考資料)[*_ ]*+(?:[:：][*_ ]*+(.*+)|$)", re.I | re.M
)
_ENTRY = re.compile(r"[-*•\s]*+(?:\[\^?(\d{1,3})\]:?|(\d{1,3})[.)] )?\s*+(.*)")
_LONGEST_RANGE = 20

Cited = Sequence[tuple[str, tuple[int, ...]]]  # sentences, each with the contexts that it cites
Supporting = list[tuple[int, ...] | None]  # of those, the ones that support it; None for no claim


@dataclass(frozen=True)
class Source:
    """A source is what one mark names: a number, a file or an id."""

    name: str
    first: int | None = None  # for a number, that of the first context


@dataclass(frozen=True)
class Citation:
    name: str
    sentences: tuple[int, ...]  # one, or all for a source that is only listed at the end
    contexts: tuple[int, ...] | None  # () if it was not retrieved; None if there is no telling


def unmarked(response: str, ids: Sequence[str] = ()) -> str:
    """Returns the response without its marks, or its closing list of sources."""
    return _taken_out(_without_list(response, ids)[0], ids)[0]


def citations_in(
    response: str, contexts: Sequence[str], ids: Sequence[str] = ()
) -> tuple[list[str], list[Citation]]:
    """Returns the sentences without their marks, and a citation for each source that one names."""
    body, listed = _without_list(response, ids)
    text, marks = _taken_out(body, ids)
    spans = sentence_spans(text)
    starts = [start for start, _ in spans]
    # A mark belongs to what stands before it, unless it opens a line.
    placed: list[tuple[Source, tuple[int, ...]]] = [
        (source, (max(0, bisect_left(starts, at + 2 * (text[at - 1 : at] == "\n")) - 1),))
        for at, source in marks
    ]
    placed = placed or [(Source(name), tuple(range(len(spans)))) for name in listed.values()]
    retrieved = _Retrieved(contexts, ids, listed, [source for source, _ in placed])
    found = (Citation(s.name, at, retrieved.find(s)) for s, at in dict.fromkeys(placed) if spans)
    return [text[start:end] for start, end in spans], list(found)


class _Retrieved:
    def __init__(
        self,
        contexts: Sequence[str],
        ids: Sequence[str],
        listed: dict[str, str],
        cited: Sequence[Source],
    ) -> None:
        self._contexts, self._listed = contexts, listed
        self._ids = ids if len(ids) == len(contexts) else ()
        numbers = [source for source in cited if source.first is not None]
        self._from_zero = any(source.name == "0" for source in numbers)
        as_ids = sum(source.name in self._ids for source in numbers)
        self._numbers_are_ids = as_ids >= max(1, sum(bool(self._by_rank(s)) for s in numbers))

    def find(self, source: Source) -> tuple[int, ...] | None:
        if source.first is None or self._numbers_are_ids:
            return self._by_name(source.name)
        named = self._by_name(self._listed[source.name]) if source.name in self._listed else None
        return self._by_rank(source) if named is None else named

    def _by_rank(self, source: Source) -> tuple[int, ...]:
        at = int(source.name) - (0 if self._from_zero else source.first or 0)
        return (at,) if 0 <= at < len(self._contexts) else ()

    def _by_name(self, name: str) -> tuple[int, ...] | None:
        wanted = _file_of(name)
        same = [at for at, each in enumerate(self._ids) if each == name]
        same = same or [at for at, each in enumerate(self._ids) if _file_of(each) == wanted]
        # Many systems put a chunk's file or id at its head.
        whole = re.compile(rf"(?<![\w-]){re.escape(wanted)}(?![\w-])")
        if not (same or name.isdecimal()):
            same = [at for at, text in enumerate(self._contexts) if whole.search(_plain(text))]
        # A file's name or a title cannot be held against ids of another kind.
        kinds = {_kind(each) for each in self._ids}
        return tuple(same) if same or not self._contexts or _kind(name) in kinds else None


def _taken_out(text: str, ids: Sequence[str]) -> tuple[str, list[tuple[int, Source]]]:
    kept: list[str] = []
    marks: list[tuple[int, Source]] = []
    start = length = 0
    for match in _MARK.finditer(text):
        if not (sources := _sources(match, ids)):
            continue
        before = text[start : match.start()].rstrip(" \t")
        if not marks or before != ",":  # as in '[1], [2]'
            kept.append(before)
            length += len(before)
        marks += [(length, source) for source in sources]
        start = match.end()
    return "".join([*kept, text[start:]]), marks


def _sources(match: re.Match[str], ids: Sequence[str]) -> list[Source]:
    """Returns nothing for a bracket that is no citation."""
    kind = "square" if match.lastgroup == "link" else match.lastgroup or ""
    inside = unicodedata.normalize("NFKC", match[kind]).strip()
    is_index = inside == "0" and match.string[match.start() - 1 : match.start()].isalnum()
    if kind == "code" or is_index:
        return []
    if kind == "from_zero":
        return [Source(inside, 0)]
    if kind == "raised":
        return [Source(number, 1) for number in re.findall(r"\d+", inside)]
    if opener := _OPENER.match(inside):
        inside = inside[opener.end() :]
    named = _NAMED.fullmatch(inside)
    inside = named[1] if named else inside
    items = [inside] if inside in ids else re.split(r"[,;、&]| and ", inside)
    items = [item for item in map(str.strip, items) if item and not _PLACE.fullmatch(item)]
    found = [list(_named_by(item, ids, labelled=bool(named))) for item in items]
    if not (found and all(found)):
        return []
    # Round brackets also hold counts and asides, so there a source must be plain.
    numbers, name = _NUMBERS.fullmatch(items[0]), found[0][0].name
    is_plain = numbers[2] if numbers else _PAGED_FILE.search(name) or _is_retrieved(name, ids)
    return [source for some in found for source in some if kind != "round" or named or is_plain]


def _named_by(item: str, ids: Sequence[str], *, labelled: bool) -> Iterator[Source]:
    name, dagger, after = item.partition("†")
    if item in ids and not item.isdecimal():
        yield Source(item)
    elif numbers := _NUMBERS.fullmatch(name.strip()):
        low, high = int(numbers[3]), int(numbers[4] or numbers[3])
        if numbers[2] and any(each.casefold().startswith(numbers[2].casefold()) for each in ids):
            yield Source(item)
        elif high - low < _LONGEST_RANGE:
            # RAGFlow's [ID:0] counts from zero.
            yield from (Source(str(n), 0 if numbers[1] else 1) for n in range(low, high + 1))
    elif dagger:
        yield Source(after if _FILE.search(after) else name)
    elif labelled or _is_retrieved(item, ids) or _FILE.search(item) or _ID.fullmatch(item):
        yield Source(item)


def _without_list(response: str, ids: Sequence[str]) -> tuple[str, dict[str, str]]:
    """Returns the response less its list of sources, and that list's names by their numbers."""
    *_, head = None, *_LIST_HEAD.finditer(response)
    if head is None or not response[: head.start()].strip():
        return response, {}
    lines = [*re.split(r"[,;、]", head[1] or ""), *response[head.end() :].split("\n")]
    lines = [line for line in lines if line.strip() and not _PLACE.fullmatch(line.strip())]
    listed: dict[str, str] = {}
    for entry in filter(None, map(_ENTRY.match, lines)):
        name = entry[3].partition(",")[0].strip("[] .")
        is_source = entry[1] or _FILE.search(name) or "://" in name or _is_retrieved(name, ids)
        if not (is_source or (head[1] and entry.string in head[1])):
            break
        listed[entry[1] or entry[2] or str(len(listed) + 1)] = name or entry[1]
    kept = [response[: head.start()].rstrip(), *lines[len(listed) :]]
    return ("\n".join(kept), listed) if listed else (response, {})


def _is_retrieved(name: str, ids: Sequence[str]) -> bool:
    return any(_file_of(each) == _file_of(name) for each in ids)


def _file_of(name: str) -> str:
    """Drops a file's folder, and the page or chunk after its name."""
    plain = _plain(name)
    file = _FILE.search(plain)
    return PurePosixPath(plain[: file.end()].split("](")[-1]).name if file else plain


def _kind(name: str) -> str:
    return "file" if _FILE.search(name) else "title" if " " in name else "id"


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\\", "/")
