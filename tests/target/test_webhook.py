from ragsynth.target.webhook import notify
from tests.support.rag_server import JsonServer


def test_teams_gets_an_adaptive_card_of_plain_text():
    with JsonServer(lambda body: {}) as hook:
        assert notify(hook.url, "[a](b) fell", "teams") is None

    [attachment] = hook.received[0]["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert attachment["content"]["body"][0]["inlines"] == [
        {"type": "TextRun", "text": "[a](b) fell"}
    ]
