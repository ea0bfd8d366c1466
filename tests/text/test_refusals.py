import pytest

from ragsynth.text.refusals import is_plain_refusal


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n ...",
        "I don't know.",
        "I don’t know",
        "N/A",
        "I'm sorry, but I can't answer that question.",
        "Sorry, I do not have enough information to answer.",
        "The provided context does not mention the refund policy.",
        "The documents you provided don't contain any information about pricing.",
        "Unable to answer based on given passages.",
        "Based on the context, I cannot determine who founded it.",
        "That is not mentioned in the documents.",
        "There is no information about this in the knowledge base.",
        "No relevant documents found.",
        "I couldn't find that. Please contact support. Let me know if you need anything else!",
        "The answer is not in the provided context.",
        "I apologize, but the context doesn't say.",
        "<think>The passages are about bridges.</think>I don't know.",
        "わかりません。",
        "申し訳ありませんが、その質問にはお答えできません。",
        "提供された文書には、その情報は含まれていません。",
        "資料に料金についての記載がありません。担当者にお問い合わせください。",
        "該当する情報が見つかりませんでした",
        "お答えいたしかねます。",
        "不明です。",
        "Sorry, something went wrong",
        "An unexpected error occurred. Please try again.",
    ],
)
def test_refusals(text):
    assert is_plain_refusal(text)


@pytest.mark.parametrize(
    "text",
    [
        "No.",
        "0",
        "Gift cards cannot be returned.",
        "The policy does not cover floods.",
        "You can't find the file unless you are an administrator.",
        "The cause of the fire is unknown.",
        "Please contact support.",
        "I'm not sure, but it opened in 1969.",
        "I don't know the month. The bridge opened in 1969.",
        "I don't know the month. The search engine was launched by a Finnish firm.",
        "The context does not give a date; the designer was Marta Quill.",
        'The error says "I don\'t know this host" when DNS fails.',
        "Tokens are not valid in the context of a batch job.",
        "If you cannot find the receipt, bring your card.",
        "If the light is off, there is no information on the display and you should reset it.",
        "We cannot provide refunds after 30 days.",
        "We will not share your data.",
        "Sorry, we can't help with tax returns on Sundays.",
        "I cannot issue a voucher without a receipt.",
        "An error occurs when the disk is full.",
        "30日を過ぎた返金はできません。",
        "いいえ。",
        "ギフトカードは返品できません。",
        "正確な日付はわかりませんが、1969年に開通しました。",
        "サポートにお問い合わせください。",
    ],
)
def test_answers(text):
    assert not is_plain_refusal(text)
