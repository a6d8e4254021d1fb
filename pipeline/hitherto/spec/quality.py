"""The sections that say what good data looks like."""

from hitherto.spec.base import Section


class Quality(Section):
    """Top-level settings. `Spec` inherits them."""
