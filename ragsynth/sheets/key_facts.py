"""A golden's key facts in a sheet, which must not outlive the reference that they came from."""

import re
from dataclasses import replace

from ragsynth.records import Evidence, Golden, digest

_HASH = re.compile(r"(r[0-9a-f]{8})(f[0-9a-f]{8})")


def key_facts_hash(golden: Golden) -> str:
    """The hash tells any store whether the reference, the key facts or both were edited."""
    return f"r{digest(golden.reference or '', length=8)}f{digest(golden.key_facts, length=8)}"


def without_stale_facts(
    golden: Golden, exported_hash: str, exported: tuple[Evidence, ...]
) -> Golden:
    if not golden.key_facts:
        return replace(golden, key_fact_hops=()) if golden.key_fact_hops else golden
    if hashes := _HASH.fullmatch(exported_hash):
        now = key_facts_hash(golden)
        if not now.endswith(hashes[2]):
            return replace(golden, key_fact_hops=())
        is_stale = not now.startswith(hashes[1])
    else:
        is_stale = golden.outgrew_its_id
    if is_stale:
        return replace(golden, key_facts=(), key_fact_hops=())
    before = set(exported or golden.evidence)
    unchanged = {span.hop for span in golden.evidence if span in before}
    hops = golden.key_fact_hops
    fit = len(hops) == len(golden.key_facts) and unchanged.issuperset(hops)
    return golden if fit else replace(golden, key_fact_hops=())
