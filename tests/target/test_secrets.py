import pytest

from ragsynth.errors import InputError
from ragsynth.settings.secrets import MASK, expand, masked, scrub
from ragsynth.settings.target import TargetSettings


def test_expand_is_one_pass_and_leaves_other_dollars(monkeypatch):
    monkeypatch.setenv("OUTER", "${INNER}")
    assert expand("$5 $HOME ${OUTER}") == "$5 $HOME ${INNER}"
    with pytest.raises(InputError, match="INNER"):
        expand("${INNER}")


def test_scrub_knows_what_was_expanded_in_any_spelling(monkeypatch):
    monkeypatch.setenv("PLAIN", 'a/b "c"')
    assert scrub('a/b "c"') == 'a/b "c"'
    expand("${PLAIN}")
    assert scrub(r'a/b "c", a%2Fb%20%22c%22, a/b \"c\"') == f"{MASK}, {MASK}, {MASK}"


@pytest.mark.parametrize(
    "name", ["OPENAI_API_KEY", "HF_TOKEN", "APP_SECRET", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD"]
)
def test_scrub_knows_secret_looking_variables(monkeypatch, name):
    monkeypatch.setenv(name, "abc-123")
    assert scrub("Wrong key abc-123.") == f"Wrong key {MASK}."


def test_scrub_leaves_ordinary_words(monkeypatch):
    for name, value in {"USE_AUTH": "true", "MAX_TOKENS": "4096-8192", "PWD": "/my/folder"}.items():
        monkeypatch.setenv(name, value)
    message = "true: 4096-8192 in /my/folder, see http://host/a?k=3 or mail a@b.example"
    assert scrub(message) == message


def test_scrub_masks_credentials_in_urls_once():
    once = scrub("at https://ann:p@ss@host/a?k=3&access_token=abc and http://tok@host")
    assert once == f"at https://ann:{MASK}@host/a?k=3&access_token={MASK} and http://{MASK}@host"
    assert scrub(once) == once


def test_masked_replaces_typed_out_credentials():
    stored = masked(
        TargetSettings(
            url="https://ann:pw@host/?apiKey=abc&k=3",
            headers={
                "Authorization": "Basic abc",
                "Cookie": "a=${A}; b=abc",
                "X": "sk-" + "a" * 20,
            },
            body={"q": "{question}", "auth": {"pin": 1234}, "sources": [{"key": "abc"}]},
        )
    )
    assert stored.url == f"https://ann:{MASK}@host/?apiKey={MASK}&k=3"
    assert set(stored.headers.values()) == {MASK}
    assert stored.body == {"q": "{question}", "auth": {"pin": MASK}, "sources": [{"key": MASK}]}
    assert masked(stored) == stored


def test_masked_keeps_references_and_harmless_values():
    settings = TargetSettings(
        url="https://${USER}:${PW}@host/?key=${KEY}&api-version=2024-06-01",
        headers={"Authorization": "Bearer ${KEY}", "Cookie": "a=${A}; b=${B}", "Accept": "*/*"},
        body={"key": "{question}", "max_tokens": 9, "input_key": "q", "auth": False, "token": ""},
    )
    assert masked(settings) == settings
    assert masked(TargetSettings(url="my_rag:ask")).url == "my_rag:ask"
