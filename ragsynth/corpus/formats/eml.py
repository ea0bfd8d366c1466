"""Reads email: the subject as a heading, who wrote when, and the body, but no attachments."""

import codecs
import email
import email.policy
from typing import cast

from ragsynth.corpus.parsed import Parsed, TextBlock, assemble, source_text


def read(data: bytes) -> Parsed:
    message = email.message_from_bytes(
        data.removeprefix(codecs.BOM_UTF8), policy=email.policy.default
    )
    subject = str(message.get("subject", ""))
    fields = [f"{name}: {message[name]}" for name in ("From", "To", "Date") if message[name]]
    found = [TextBlock(subject, "heading", 0), TextBlock("; ".join(fields), "whole")]
    if body := message.get_body(("html", "plain")):
        if body.get_content_charset():
            text = body.get_content().replace("\r\n", "\n")
        else:
            text = source_text(cast(bytes, body.get_payload(decode=True)))
        if body.get_content_subtype() == "html":
            from ragsynth.corpus.formats.html import paragraphs, parse_page
            from ragsynth.corpus.navigation import main_content

            found += paragraphs(main_content(parse_page(text)))
        else:
            found += map(TextBlock, text.split("\n\n"))
    parsed = assemble(found, subject)
    if count := sum(part.is_attachment() for part in message.walk()):
        advice = "Save them into the corpus if they matter."
        return parsed._replace(warning=f"Its {count} attachment(s) were not read. {advice}")
    return parsed
