"""Instructions and worked examples for the small writer, which follows examples and not rules."""

ASKING = {
    "en": (
        "You see where a section stands in some documents, and its first words. Write two "
        "different questions of ten words at most that people would look up there. "
        "Each names its product or subject, asks "
        "for one specific thing, and cannot be answered with yes or no."
    ),
    "ja": (
        "文書の見出しと書き出しを示します。そこを調べる人がしそうな短い質問を、日本語で二つ書いてください。"
        "主題の名前を入れ、具体的なことを一つだけ尋ねます。はい・いいえで答える質問は避けます。"
    ),
}
WANTED = {
    "factoid": "facts",
    "how_to": "how to",
    "explanation": "how it works",
    "comparison": "differences",
    "follow_up": "facts",
    "unanswerable": "side issues",
}
# What is wanted, the topic, whether it shows first words or a whole line, those, and the questions.
QUESTIONS = {
    "en": (
        (
            *("facts", "Night Ferry (TV series)", "Begins", "Night Ferry is a drama series that"),
            "Who plays the captain in Night Ferry?",
            "When did Night Ferry first air?",
        ),
        (
            *("how to", "Tessel > Backups", "Begins", "Tessel can save a copy of your"),
            "How do I turn on backups in Tessel?",
            "How do I restore a Tessel backup?",
        ),
        (
            *("how it works", "Marsh fever", "Begins", "Marsh fever is a disease of"),
            "How do cattle catch marsh fever?",
            "What happens to an animal with marsh fever?",
        ),
        (
            *(
                "facts",
                "Tessel > Warranty",
                "Says",
                "Buyers are reimbursed for units sent back within 45 days.",
            ),
            "How long do I have to return a Tessel?",
            "What is the Tessel refund deadline?",
        ),
    ),
    "ja": (
        (
            *("facts", "春野大橋", "Begins", "春野大橋は照川の谷に"),
            "春野大橋ができたのは何年ですか？",
            "春野大橋の長さはどのくらいですか？",
        ),
        (
            *("how it works", "テッセル > バックアップ", "Begins", "テッセルは設定の控えを"),
            "テッセルのバックアップはどのように行われますか？",
            "テッセルのバックアップが失敗するとどうなりますか？",
        ),
        (
            *(
                "facts",
                "テッセル > 保証",
                "Says",
                "納品から45日以内に返送すれば全額が払い戻されます。",
            ),
            "テッセルはいつまで返品できますか？",
            "テッセルの返金の期限はいつですか？",
        ),
    ),
}

ANSWERING = {
    "en": (
        "Answer the question in a whole sentence, or in two or three if it needs them. Use only "
        "what the text says, give all of the answer, and add nothing that was not asked."
    ),
    "ja": (
        "文章に書かれていることだけを使い、質問に完全な文で答えてください。"
        "聞かれていないことは書きません。"
    ),
}
# The text, the question and its reference.
REFERENCES = {
    "en": (
        (
            "Harlow Viaduct: Built of brick , stone and iron , the structure was "
            "finished in 1874 .",
            "What is the Harlow Viaduct made of?",
            "The Harlow Viaduct is made of brick, stone and iron.",
        ),
        (
            "Tessel, Backups: Backups are off at first. Pass a folder to enable them:\n"
            '```\ntessel.start(backup="saves")\n```\nThe folder must exist.',
            "How do I turn on backups in Tessel?",
            "Pass a folder, as in tessel.start(backup='saves'). The folder must exist.",
        ),
        (
            "Marsh fever: It was first seen in 1902. Drugs seldom work, "
            "as the parasite hides in the liver.",
            "Why is marsh fever hard to treat?",
            "Drugs seldom work on marsh fever because the parasite hides in the liver.",
        ),
    ),
    "ja": (
        (
            "春野大橋: 照川の谷に架かるこの橋は、6年の工事を経て1874年に竣工した。",
            "春野大橋ができたのは何年ですか？",
            "春野大橋は1874年にできました。",
        ),
        (
            "テッセル, バックアップ: 毎晩控えを取ります。"
            "失敗すると、1時間後にやり直し、管理者に知らせます。",
            "テッセルのバックアップが失敗するとどうなりますか？",
            "バックアップが失敗すると、テッセルは1時間後にやり直し、管理者に知らせます。",
        ),
    ),
}

SORTING = (
    'Sort each message to a help desk. It is a "request" if it seeks information or reports a '
    'problem, and "chat" if it is only a greeting, thanks or small talk.'
)
MESSAGES = (
    ("hey, what's up", "chat"),
    ("invoice copy", "request"),
    ("great, that helped", "chat"),
    ("hi, the lid is stuck", "request"),
    ("お疲れさまです", "chat"),
    ("who built the harlow viaduct", "request"),
)

REWORDING = {
    "en": (
        "Copy the name of the main thing that the question is about. Then write the same question "
        'with "it" or "its" in place of that name, and with no other name. Change nothing else.'
    ),
    "ja": (
        "質問の主題の名前を書き写します。次に、その名前を「それ」「その」に置き換えた同じ質問を書きます。"
        "ほかは変えません。"
    ),
}
# A question, its subject, and the question as a follow-up.
FOLLOW_UPS = {
    "en": (
        ("When did Night Ferry first air?", "Night Ferry", "When did it first air?"),
        (
            "What is the refund deadline of the Tessel Pro plan?",
            "the Tessel Pro plan",
            "What is its refund deadline?",
        ),
        ("How long are backups kept in Tessel?", "backups in Tessel", "How long are they kept?"),
    ),
    "ja": (
        ("春野大橋ができたのは何年ですか？", "春野大橋", "それができたのは何年ですか？"),
        ("テッセルの返金の期限はいつですか？", "テッセル", "その返金の期限はいつですか？"),
    ),
}
OPENINGS = {
    "en": ("I have a question about {}.", "Of course. What would you like to know?"),
    "ja": ("{}について質問があります。", "はい。どのようなことでしょうか。"),
}
