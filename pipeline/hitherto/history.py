"""A project's clean tables, and the indexes built on them."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from hitherto.spec import Spec
from hitherto.time.calendar import Calendar
from hitherto.time.table import Table


@dataclass
class History:
    spec: Spec
    tables: dict[str, Table]

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.spec.timezone)

    @cached_property
    def complete_until(self) -> pd.Timestamp:
        raise NotImplementedError
