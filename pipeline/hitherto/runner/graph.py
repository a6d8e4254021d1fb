"""The build graph: a project's partitions, what each needs, and the fingerprints of what it has to be made from.

It is stored, so that while no source, setting or line of code changes, staleness is decided without reading data.
"""

from dataclasses import dataclass

Place = tuple[str, str]
"""A stage and a cutoff's key."""


@dataclass(frozen=True)
class BuildGraph:
    token: str
    """What the graph holds for: the spec, the code, the sources' signatures and the clock."""
    cutoffs: list[str]
    score_from: str
    complete_until: str
    waiting: str
    """Which month waits, for which table, and how to overrule that."""
    strays: list[str]
    notes: list[str]
    quarantined: dict[str, int]
    quarantine: str
    """A fingerprint of the rows that were set aside."""
    rows: dict[str, int]
    arrived: dict[str, dict[str, int]]
    """For each table and cutoff, how many rows became known since the cutoff before."""
    inputs: dict[str, dict[str, dict[str, str]]]
    """For each stage and cutoff, the inputs that its manifest must have to be current."""
    reach: dict[str, dict[str, str]]
    """For labels and features, the last clean partition that holds data which each cutoff reads."""
    fitted_at: dict[str, str]
    """For each cutoff from `score_from` on, the cutoff whose models serve it."""
    trains_from: dict[str, str]
    """For each cutoff that is fitted, the first cutoff that has any of its training rows."""

    def training_cutoffs(self, key: str) -> list[str]:
        return [earlier for earlier in self.cutoffs if self.trains_from[key] <= earlier < key]

    def needs(self, stage: str, key: str) -> list[Place]:
        """The partitions that must be current, and must have passed their checks, before this one is built."""
        step, _, table = stage.partition("/")
        if step == "clean":
            return [(f"raw/{table}", key)] if f"raw/{table}" in self.inputs else []  # A roll-up has no source.
        if step in ("labels", "features"):
            return self._clean_until(self.reach[step][key])
        if step == "raw" or key not in self.fitted_at:
            return []
        if step == "predictions":
            return [("features", key), ("models", key)]
        if step == "scores":
            return [("labels", key), ("predictions", key)]
        if self.fitted_at[key] != key:
            return [("models", self.fitted_at[key])]
        training = self.training_cutoffs(key)
        return [
            *self._clean_until(key),
            *(("labels", earlier) for earlier in training if self.reach["labels"][earlier] <= key),
            *(("features", earlier) for earlier in training),
        ]

    def _clean_until(self, last: str) -> list[Place]:
        tables = [stage for stage in self.inputs if stage.startswith("clean/")]
        return [(stage, key) for key in self.cutoffs if key <= last for stage in tables]
