import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from ragsynth.corpus import read_corpus
from ragsynth.corpus.formats import markdown
from ragsynth.errors import InputError
from ragsynth.records import digest
from ragsynth.settings.corpus import CorpusSettings
from ragsynth.store.cache import Cache
from ragsynth.store.folder import Folder
from ragsynth.text.titles import has_title

DEFAULTS = CorpusSettings()
REPOSITORY = Path(__file__).parents[2]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def jsonl(*rows):
    return "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows)


def test_ids_are_paths_and_litter_is_left_out(folder):
    litter = [".git/a.md", ".hidden.md", "~$lock.docx", "Thumbs.db", "outputs/README.md"]
    write(folder, dict.fromkeys(["b.MD", "a/return_policy-2024.txt", *litter], "Some text."))
    corpus = read_corpus(folder, DEFAULTS, ignore=[folder / "outputs"])
    assert corpus.path == str(folder.resolve())
    assert [(d.doc_id, d.title, d.content_hash) for d in corpus.documents] == [
        ("a/return_policy-2024.txt", "Return policy 2024", digest("Some text.")),
        ("b.MD", "B", digest("Some text.")),
    ]


def test_one_file_is_a_corpus(folder):
    write(folder, {"a.md": "One.", "b.md": "Two."})
    assert [d.doc_id for d in read_corpus(folder / "b.md", DEFAULTS).documents] == ["b.md"]


def test_links_out_and_special_files_are_listed_and_not_read(folder, tmp_path):
    write(tmp_path, {"outside/private.md": "Private.", "corpus/a.md": "Public."})
    (folder / "file.md").symlink_to(tmp_path / "outside/private.md")
    (folder / "folder").symlink_to(tmp_path / "outside")
    (folder / "inside.md").symlink_to(folder / "a.md")
    (folder / "loop.md").symlink_to(folder / "loop.md")
    os.mkfifo(folder / "pipe.txt")
    documents = {d.doc_id: d for d in read_corpus(folder, DEFAULTS).documents}
    assert [name for name, d in documents.items() if d.text] == ["a.md", "inside.md"]
    assert "link out of the corpus" in documents["file.md"].reason
    assert "link out of the corpus" in documents["folder"].reason
    assert "link to a folder or to nothing" in documents["loop.md"].reason
    assert "not a regular file" in documents["pipe.txt"].reason


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_can_be_stored(folder):
    write(folder, {os.fsdecode(b"caf\xe9.txt"): "Text."})
    assert read_corpus(folder, DEFAULTS).documents[0].doc_id == "caf\\udce9.txt"


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.md", b"", "empty"),
        ("a.md", b" \n\n", "holds no text"),
        ("a.html", b"<!-- nothing -->", "holds no text"),
        ("a.txt", bytes(range(256)) * 4, "not text"),
        ("a.doc", b"old", "Save it as .docx"),
        ("a.xyz", b"text", "Unknown file type (.xyz)"),
        ("a.pdf", b"%PDF-1.4 and no more", "damaged"),
        ("a.docx", b"PK\x03\x04 and no more", "damaged"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"),
        ("a.jsonl", b'{"question": "Why?"}\n' * 3, "None of its lines is a document. Line 1"),
    ],
)
def test_a_bad_file_is_skipped_with_its_cause(read, name, content, reason):
    document, chunks = read(name, content)
    assert (document.status, document.text, chunks) == ("skipped", "", [])
    assert reason in document.reason


def test_a_file_over_the_limit_is_refused(read):
    assert "corpus.max_file_mb" in read("a.txt", "word " * 400, max_file_mb=0.001)[0].reason


def test_an_archive_over_the_limit_is_refused_unopened(read):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 2_000_000)
    assert "unpacks to 2.0 MB" in read("a.docx", file.getvalue(), max_unpacked_mb=1)[0].reason


def test_nothing_to_read_is_one_clear_error(folder):
    with pytest.raises(InputError, match="No such file"):
        read_corpus(folder / "missing", DEFAULTS)
    with pytest.raises(InputError, match="is empty"):
        read_corpus(folder, DEFAULTS)
    write(folder, {"a.ppt": "old"})
    with pytest.raises(InputError, match=r"a\.ppt: Unknown file type \(\.ppt\)\. Save it as"):
        read_corpus(folder, DEFAULTS)


def test_only_changed_files_are_parsed_again(folder, tmp_path, monkeypatch):
    write(folder, {"a.md": "# A\n\nOne.\n\n```\ncode\n```", "b.md": "Two."})
    cache = Cache(Folder(tmp_path / "cache"))
    first = read_corpus(folder, DEFAULTS, cache)
    parsed, real = [], markdown.read
    monkeypatch.setattr(markdown, "read", lambda data: parsed.append(data) or real(data))
    assert read_corpus(folder, DEFAULTS, cache) == first
    write(folder, {"b.md": "Three."})
    assert read_corpus(folder, DEFAULTS, cache).documents[1].text == "Three."
    assert parsed == [b"Three."]


def test_jsonl_keeps_ids_and_texts(folder):
    text = "  One.\r\n\r\nTwo\u2028lines.\xa0 "
    rows = [
        json.dumps({"doc_id": "007", "title": "Bond", "text": text}, ensure_ascii=False),
        "",
        '{"id": 1.10, "text": "Half a pair: \\ud83d."}',
        {"_id": 0, "text": "# Head\r\n\r\nBody."},
    ]
    write(folder, {"c.jsonl": jsonl(*rows)})
    corpus = read_corpus(folder / "c.jsonl", DEFAULTS)
    assert [(d.doc_id, d.title, d.text) for d in corpus.documents] == [
        ("007", "Bond", text),
        ("1.10", "1.10", "Half a pair: \ufffd."),
        ("0", "0", "# Head\r\n\r\nBody."),
    ]
    assert corpus.chunks[-1].heading == "Head"


def test_jsonl_reports_each_bad_line(folder):
    good = {"id": "a", "text": "One."}
    rows = [good, "{broken", good, {"text": "Two."}, {"id": "b"}, [], {"id": "z.md", "text": "X"}]
    write(folder, {"c.jsonl": jsonl(*rows), "z.md": "Mine."})
    documents = read_corpus(folder, DEFAULTS).documents
    assert [d.doc_id for d in documents] == ["a", *(f"c.jsonl:{n}" for n in range(2, 8)), "z.md"]
    causes = ["valid JSON", "by c.jsonl:1", "no doc_id", "no text", "JSON object", "by z.md"]
    for document, cause in zip(documents[1:-1], causes, strict=True):
        assert document.status == "skipped"
        assert cause in document.reason


def test_text_formats_do_not_import_the_partitioners(folder):
    long = "A sentence of some length. " * 100
    write(folder, {"a.md": long, "b.txt": long, "c.jsonl": jsonl({"id": 1, "text": long})})
    program = (
        "import sys, pathlib; from ragsynth.corpus import read_corpus;"
        "from ragsynth.settings.corpus import CorpusSettings;"
        "read_corpus(pathlib.Path(sys.argv[1]), CorpusSettings());"
        "print({'spacy', 'pdfminer', 'unstructured.chunking'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, folder], cwd=REPOSITORY)
    assert output.strip() == b"{'unstructured.chunking'}"


@pytest.mark.parametrize(("language", "count"), [("en", 12), ("ja", 4)])
def test_the_sample_corpora_are_read_whole(language, count):
    documents = read_corpus(REPOSITORY / "corpora" / language, DEFAULTS).documents
    assert [document.status for document in documents] == ["read"] * count


PAGES = ["a.md", "api/b.txt", "api/v1/c.MD", "drafts/d.md", "team/api/e.txt", "team/drafts/f.md"]


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        ({"include": ["*.md"]}, "acdf"),
        ({"include": "api/**, ./a.md"}, "abc"),
        ({"exclude": ["drafts/"]}, "abce"),
        ({"exclude": ["team\\drafts", "*.txt"]}, "acd"),
        ({"include": ["**/*.md"], "exclude": ["drafts", "!f.md"]}, "acf"),
    ],
)
def test_patterns_choose_the_files(folder, patterns, kept):
    write(folder, dict.fromkeys(PAGES, "Some text."))
    corpus = read_corpus(folder, CorpusSettings(**patterns))
    assert "".join(Path(d.doc_id).stem for d in corpus.documents) == kept


@pytest.mark.parametrize(("setting", "pattern"), [("include", "*.pdf"), ("exclude", "*")])
def test_patterns_that_leave_nothing_are_named(folder, setting, pattern):
    write(folder, dict.fromkeys(PAGES, "Some text."))
    with pytest.raises(InputError, match=f"corpus.{setting} .* leaves no file .* 'a.md'"):
        read_corpus(folder, CorpusSettings(**{setting: [pattern]}))


@pytest.mark.parametrize(
    ("name", "text", "title", "is_real"),
    [
        ("rate_limits.md", "## Bursts\n\nTen.\n\n## Quotas\n\nMore.", "Rate limits", False),
        ("rate_limits.html", "<h2>Bursts</h2><p>Ten a second.</p>", "Rate limits", False),
        ("rate_limits.md", "# Rate limits\n\nTen.", "Rate limits", True),
        ("7.md", "# Quotas\n\n## Bursts\n\nTen.", "Quotas", True),
    ],
)
def test_a_subheading_is_no_title(read, name, text, title, is_real):
    document, _ = read(name, text)
    assert (document.title, has_title(document)) == (title, is_real)
