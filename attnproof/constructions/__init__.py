"""The papers' networks: as terms to state claims about, and as weights to run."""

from attnproof.symbolic.constructions.attention import (
    Head,
    Rows,
    copy_head,
    encode,
    feed_forward,
    identity_head,
    mixing,
    unmixing,
    vec,
)

__all__ = ["Head", "Rows", "copy_head", "encode", "feed_forward", "identity_head", "mixing", "unmixing", "vec"]
