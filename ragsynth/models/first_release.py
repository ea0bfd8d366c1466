"""What version 0.1 hashed into its fingerprints. None of it is sent, and none may change.

The first part of a fingerprint is what that version would give for the user's choices. So where two
fingerprints share it, only an upgrade lies between them.
"""

PROMPTS = {
    "claims": """
List the factual claims that `response` makes. Each claim is one short sentence that stands alone,
with names in place of pronouns, in the response's language. Read a bare answer together with
`question`. Add nothing, and leave out courtesies and remarks on what the speaker cannot tell.
`declines` is true if the response does not attempt an answer.
Reply: {"claims": ["..."], "declines": false}""",
    "support": """
For each of the numbered `claims`, in order, decide whether `contexts` state it or plainly imply it.
Use no knowledge of your own. A number, name or negation that differs makes the verdict false.
Give one finding for each claim, with a reason of a few words.
Reply: {"verdicts": [{"reason": "...", "verdict": true}]}""",
    "retrieval": """
`statements` make up the answer to `question`, and `contexts` were retrieved for it.
In `contexts`, give one finding for each numbered context, in order: true if it holds something
that helps to reach that answer, false if it is only on the same topic.
In `statements`, give one finding for each numbered statement, in order: true if the contexts
together state it or plainly imply it. Read a bare answer together with the question.
Use no knowledge of your own. Each reason is a few words.
Reply: {"contexts": [{"reason": "...", "verdict": true}], "statements": [the same]}""",
    "questions": """
Write three questions to which `response` would be the direct answer, in its language.
`noncommittal` is true if the response evades, or says that it does not know.
Reply: {"questions": ["...", "...", "..."], "noncommittal": false}""",
}

_RANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_ALL = (
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0 MoritzLaurer/mDeBERTa-v3-base-mnli-xnli "
    f"{_RANKER} weights d721138d21cdfdd5"
)
LOCAL_JUDGE = {
    "claims": f"local v1 claims {_ALL}",
    "confidence": f"local v1 claims {_ALL}",
    "retrieval": f"local v1 retrieval {_ALL}",
    "agreement": f"local v1 correctness {_ALL}",
    "relevance": f"local v1 relevance {_RANKER} weights e74ecc372a150e62",
    "declines": "local v1 refusal wording",
}
