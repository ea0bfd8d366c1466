import pytest

from ragsynth.errors import InputError
from ragsynth.settings import load_settings


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "ragsynth.toml"


def test_flag_then_variable_then_file_then_default(file, monkeypatch):
    file.write_text(
        '\ufeffllm = "f"\njudge = "f"\nembedder = "f"\n[target]\nurl = "f"\ntimeout = 5'
    )
    monkeypatch.setenv("RAGSYNTH_LLM", "v")
    monkeypatch.setenv("RAGSYNTH_JUDGE", "v")
    monkeypatch.setenv("RAGSYNTH_BUILD_MIX", "factoid=2, reasoning=1")
    settings = load_settings(llm="flag", judge=None, target="http://flag/")

    assert (settings.llm, settings.judge, settings.embedder, settings.seed) == ("flag", "v", "f", 0)
    assert (settings.target.url, settings.target.timeout) == ("http://flag/", 5)
    assert settings.build.mix == {"factoid": 2, "reasoning": 1}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('jugde = "x"', "did you mean 'judge'"),
        ("[target]\nulr = 1", "'target.ulr'"),
        ("concurrency = 0", "'concurrency'"),
        ("max_cost = nan", "'max_cost'"),
        ("llm = ", "not valid TOML"),
    ],
)
def test_a_bad_file_is_explained(file, text, said):
    file.write_text(text)

    with pytest.raises(InputError, match=said):
        load_settings()


def test_a_misspelt_variable_and_a_missing_file_are_errors(file, monkeypatch):
    with pytest.raises(InputError, match=r"other\.toml"):
        load_settings("other.toml")
    monkeypatch.setenv("RAGSYNTH_MAXCOST", "1")
    with pytest.raises(InputError, match="RAGSYNTH_MAX_COST"):
        load_settings()
