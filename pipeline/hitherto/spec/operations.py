"""The sections that say how a project runs, and change no prediction."""

from hitherto.spec.base import Section


class Operations(Section):
    """Top-level settings. `Spec` inherits them."""
