"""From raw tables to typed ones that are placed in time, with the bad rows set aside."""

from hitherto.clean.fingerprints import Fingerprint, Shown, fingerprint
from hitherto.clean.tables import Cleaned, clean_tables

__all__ = ["Cleaned", "Fingerprint", "Shown", "clean_tables", "fingerprint"]
