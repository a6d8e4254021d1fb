"""The one runner behind Dagster's assets, `backtest()` and a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hitherto.deliver import webhook
from hitherto.errors import CheckFailed, HithertoError, InputError, suggest
from hitherto.runner import versions
from hitherto.runner.ledger import Ledger, Pending
from hitherto.runner.stages import stage_names
from hitherto.runner.survey import Place, Survey
from hitherto.store import Manifest, Store, digest

if TYPE_CHECKING:
    import pandas as pd

    from hitherto.kinds.base import Fitted
    from hitherto.project import Project
    from hitherto.results.results import Results
    from hitherto.runner.cluster import Cluster
    from hitherto.runner.steps import Outcome, Steps

Progress = Callable[[str, int, int], None]
_SURVEY = "survey.json"


class Runner:
    """Builds what is missing or stale. It sees each source as it was at one moment: make a new one for each run."""

    def __init__(
        self,
        project: "Project",
        out: str | Path | None = None,
        progress: Progress | None = None,
        dask: str | None = None,
        announce: bool = True,
    ) -> None:
        project.require_one_tenant()
        self.project = project
        self.spec = project.spec
        self.store = Store(project.output(out))
        self.built: list[Manifest] = []
        self._name = "/".join(filter(None, (self.spec.name, project.tenant)))
        self._progress = progress or (lambda stage, done, total: None)
        self._dask = dask
        self._announce = announce
        self._cluster: Cluster | None = None
        self._survey: Survey | None = None
        self._has_read = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._cluster:
            self._cluster.close()
            self._cluster = None

    @cached_property
    def token(self) -> str:
        """A sensor's cursor, which changes with the spec, the code, a source and the clock. No source is read."""
        return self._token(self.project.take_signature(quick=True))

    @property
    def survey(self) -> Survey:
        """The stored survey while it holds, or else a new one, for which the sources are read."""
        if self._survey is None:
            stored = self._stored_survey()
            if stored.get("token") == self._token(self.project.signature):
                self._survey = Survey(**stored)
        return self._survey or self._read_sources()

    def first_cutoff(self) -> str:
        if self.spec.cutoffs.start:
            return f"{self.spec.cutoffs.start}-01"
        try:
            return self.survey.cutoffs[0]
        except InputError:
            # A source that is broken today does not take away the calendar of earlier runs.
            if cutoffs := self._stored_survey().get("cutoffs"):
                return cutoffs[0]
            raise

    def plan(self) -> list[Pending]:
        """What a run would build, and why. What failed a check is left out until its inputs change."""
        ledger = Ledger(self.store, self.survey)
        pending = ledger.pending()
        reason = ledger.why_stale("report", None, self._report_inputs(ledger))
        if pending or reason:
            pending.append(Pending("report", None, reason or "changed: results"))
        return pending

    def failures(self) -> list[Manifest]:
        return [manifest for manifest in Ledger(self.store, self.survey).states() if manifest.status == "failed"]

    def run(self, stage: str, keys: Sequence[str] | None = None) -> list[Manifest]:
        """Brings a stage up to date at these cutoffs (default: all), and its inputs before it.

        A failed check is not raised: it shows in the status of its manifest, and of those that it blocks.
        """
        if stage not in stage_names(self.spec):
            raise InputError(f'there is no stage "{stage}". {suggest(stage, stage_names(self.spec))}')
        with self._announcing():
            if stage == "report":
                return [self._report()]
            ledger = self._build(lambda: [(stage, key) for key in (self.survey.cutoffs if keys is None else keys)])
        return [ledger.current(stage, key) for key in (self.survey.cutoffs if keys is None else keys)]

    def run_all(self, report: bool = True) -> None:
        """Builds all that can be built, and then raises the first failed check, if there is one."""
        with self._announcing():
            self._build(lambda: None)
            if report:
                self._report()
        if failures := self.failures():
            others = f" {len(failures) - 1} more partitions failed a check." if len(failures) > 1 else ""
            raise CheckFailed(f"{failures[0].name}: {failures[0].reason}{others}")

    def read(self, stage: str, key: str) -> "pd.DataFrame":
        """A stored partition. One that is stale, or that failed a check, is refused."""
        return Ledger(self.store, self.survey).read(stage, key)

    def results(self) -> "Results":
        """The results of every partition that is current."""
        from hitherto.results.results import gather

        return gather(self._steps(Ledger(self.store, self._read_sources())), self.project.tenant)

    def summary(self) -> dict[str, Any]:
        """The summary of the latest report."""
        return self.store.read_json("summary.json") or {}

    def model_at(self, at: "pd.Timestamp") -> tuple[str, "Fitted"]:
        """The latest cutoff at or before `at` that has models, and those models. They are fitted if need be."""
        survey, calendar = self._read_sources(), self.project.history.calendar
        at = calendar.stamp(calendar.instant(at))
        reason = f"the first cutoff with a model is {survey.score_from}"
        for key in sorted({fit for key, fit in survey.fitted_at.items() if calendar.cutoff(key) <= at}, reverse=True):
            self.run("models", [key])
            ledger = Ledger(self.store, survey)
            manifest = ledger.usable("models", key)
            if manifest.status == "done":
                return key, self._steps(ledger).model(key).fitted
            reason = manifest.reason
        raise InputError(f"there is no model from before {at:%Y-%m-%d %H:%M}: {reason}. Choose a later time.")

    def predict(self, at: Any = None) -> "pd.DataFrame":
        """The predictions of `best` at any instant (default: as far as the data is complete), ranked, with reasons."""
        from hitherto.results.ranking import in_rank_order

        return in_rank_order(self._predict(at), self.project.kind)

    def issue(self, at: Any = None) -> "pd.DataFrame":
        """Predicts, keeps the predictions as issued, and delivers them."""
        from hitherto.results.ranking import in_rank_order
        from hitherto.runner.publishing import issue

        predictions = self._predict(at)
        with self._announcing(), self.store.writing(self._name):
            issue(self.project, self.store, self.survey, predictions)
        return in_rank_order(predictions, self.project.kind)

    def _predict(self, at: Any) -> "pd.DataFrame":
        from hitherto.results.ranking import ranked
        from hitherto.runner.on_demand import features_at, instant_of

        self._read_sources()
        kind = self.project.kind
        at = instant_of(at, kind)
        _, fitted = self.model_at(at)
        # The new rows read everything that has arrived by `at`, which may be more than the model did.
        arrived = [key for key in self.survey.cutoffs if kind.calendar.cutoff(key) <= at]
        with self._announcing():
            checked = [(f"clean/{table}", key) for table in self.spec.tables for key in arrived]
            ledger = self._build(lambda: checked)
        for place in checked:
            ledger.usable(*place)
        features = features_at(kind, at)
        return ranked(kind, fitted, features, fitted.predict(kind, features))

    @cached_property
    def _own_code(self) -> dict[str, str]:
        return versions.own_code(self.spec)

    def _token(self, signature: list[str]) -> str:
        return digest([self.spec.model_dump(), versions.engine_version(), self._own_code, signature])

    def _stored_survey(self) -> dict[str, Any]:
        return (self.store.exists_for(self._name) and self.store.read_json(_SURVEY)) or {}

    def _read_sources(self) -> Survey:
        """The survey of the data in hand. Nothing is built on any other, since a source may change at any time."""
        if not self._has_read or self._survey is None:
            from hitherto.runner.cursor import earlier_rows
            from hitherto.runner.surveying import take_survey

            token, exists = self._token(self.project.signature), self.store.exists_for(self._name)
            self.project.cursor_rows = self.project.cursor_rows or earlier_rows(self.store, self.spec)
            self._survey, self._has_read = take_survey(self.project, token, self._own_code), True
            if exists:
                with suppress(HithertoError):  # It only saves time, and a plan may be asked of a read-only store.
                    self._remember(self._survey)
        return self._survey

    def _remember(self, survey: Survey) -> None:
        from hitherto.runner.cursor import keep_rows

        if self._stored_survey().get("token") != survey.token:
            keep_rows(self.store, self.spec, self.project.cursor_rows)
            self.store.write_json(_SURVEY, survey)

    @contextmanager
    def _writing(self) -> Iterator[Ledger]:
        """The sources are read first, so that bad input leaves the store untouched."""
        survey = self._read_sources()
        with self.store.writing(self._name):
            self._remember(survey)
            yield Ledger(self.store, survey)

    @contextmanager
    def _announcing(self) -> Iterator[None]:
        before = len(self.built)
        try:
            yield
        except Exception as error:
            if self._announce:
                webhook.announce_error(self.project, error)
            raise
        finally:
            if self._announce:
                webhook.announce_checks(self.project, self.built[before:])

    def _build(self, wanted: Callable[[], list[Place] | None]) -> Ledger:
        ledger = Ledger(self.store, self.survey)
        if not ledger.pending(wanted()):
            return ledger
        with self._writing() as ledger:
            steps = self._steps(ledger)
            for stage, group in groupby(ledger.pending(wanted()), lambda pending: pending.stage):
                self._build_stage(steps, stage, [str(pending.key) for pending in group])
        return ledger

    def _build_stage(self, steps: "Steps", stage: str, keys: list[str]) -> None:
        ledger = steps.ledger

        def unbuilt(keys: list[str]) -> list[str]:
            """A check that has failed since they were listed may have blocked some of them."""
            return [key for key in keys if ledger.state(stage, key) is None]

        if not (keys := unbuilt(keys)):
            return
        # Under `refit`, a cutoff that is served by another's models waits for those.
        served = [key for key in keys if stage == "models" and ledger.survey.fitted_at.get(key, key) != key]
        done = 0
        self._progress(stage, done, len(keys))
        for wave in ([key for key in keys if key not in served], served):
            for key, outcome in self._outcomes(steps, stage, unbuilt(wave)):
                manifest = outcome.manifest(stage, key, ledger.survey.inputs[stage][key])
                self.built.append(ledger.commit(manifest, outcome.files))
                done += 1
                self._progress(stage, done, len(keys))
        if stage == "features":
            steps.kind.history.forget()  # The training rows need the room.

    def _steps(self, ledger: Ledger) -> "Steps":
        from hitherto.runner.steps import Steps

        return Steps(self.project.kind, ledger)

    def _outcomes(self, steps: "Steps", stage: str, keys: list[str]) -> Iterator[tuple[str, "Outcome"]]:
        if not keys:
            return iter(())
        if not (self._dask and stage in ("features", "models", "predictions")):
            return steps.build(stage, keys)
        from hitherto.runner.cluster import Cluster

        self._cluster = self._cluster or Cluster(self._dask, steps)
        return self._cluster.build(stage, keys)

    def _report_inputs(self, ledger: Ledger) -> dict[str, str]:
        survey = ledger.survey
        return {
            "results": digest([(each.name, each.status, each.fingerprint) for each in ledger.states()]),
            "data": digest([survey.complete_until, survey.strays, survey.notes, survey.quarantine]),
            "settings": digest(self.spec.model_dump()),
            "code": digest([versions.engine_version(), versions.report_version()]),
        }

    def _report(self) -> Manifest:
        """The report shows what is current, and says which months are missing. It builds none of them."""
        ledger = Ledger(self.store, self.survey)
        if not ledger.why_stale("report", None, self._report_inputs(ledger)):
            return ledger.stored("report", None)
        from hitherto.runner.publishing import publish

        with self._writing() as ledger:
            inputs = self._report_inputs(ledger)
            if ledger.why_stale("report", None, inputs):
                self._progress("report", 0, 1)
                self.built.append(publish(self.project, self._steps(ledger), inputs))
                self._progress("report", 1, 1)
            return ledger.stored("report", None)
