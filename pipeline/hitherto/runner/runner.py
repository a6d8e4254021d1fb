"""The one runner behind Dagster's assets, `backtest()` and a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hitherto.catalog.stages import stage_entry, stage_names
from hitherto.dataset import Dataset
from hitherto.deliver import webhook
from hitherto.errors import CheckFailed, InputError, suggest
from hitherto.lazy import Lazy
from hitherto.machine import chosen_cores
from hitherto.runner import versions
from hitherto.runner.graph import BuildGraph, Place
from hitherto.runner.states import PartitionStates, Pending
from hitherto.runner.survey import Survey
from hitherto.store import Manifest, Store, digest

if TYPE_CHECKING:
    import pandas as pd

    from hitherto.kinds.base import Fitted
    from hitherto.results import Results
    from hitherto.runner.builder import Builder
    from hitherto.runner.executors import Executor, Outcomes

Progress = Callable[[str, int, int], None]
_cluster = Lazy("hitherto.runner.cluster:Cluster")
_cores = Lazy("hitherto.runner.cores:Cores")


class Runner:
    """Builds what is missing or stale. It sees each source as it was at one moment: make a new one for each run."""

    def __init__(
        self,
        project: Dataset,
        out: str | Path | None = None,
        progress: Progress | None = None,
        dask: str | None = None,
        announce: bool = True,
        accept_changes: bool = False,
    ) -> None:
        project.require_one_tenant()
        chosen_cores()  # A bad value is refused before any work.
        self.project = project
        self.spec = project.spec
        self.store = Store(project.output(out))
        project.use_store(self.store)
        self.built: list[Manifest] = []
        self._survey = Survey(project, self.store, accept_changes)
        self._progress = progress or (lambda stage, done, total: None)
        self._dask = dask
        self._announce = announce
        self._executor: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._executor:
            self._executor.close()
            self._executor = None

    @cached_property
    def token(self) -> str:
        """A sensor's cursor, which changes with the spec, the code, a source and the clock. No source is read."""
        return self._survey.token(self.project.take_signature(quick=True))

    @property
    def graph(self) -> BuildGraph:
        return self._survey.graph

    def states(self) -> PartitionStates:
        """Which partitions are current, as the store stands now."""
        return PartitionStates(self.store, self.graph)

    def plan(self) -> list[Pending]:
        """What a run would build, and why. What failed a check is left out until its inputs change."""
        states = self.states()
        pending = states.pending()
        reason = states.why_stale("report", None, self._report_inputs(states))
        if pending or reason:
            pending.append(Pending("report", None, reason or "changed: results"))
        return pending

    def failures(self) -> list[Manifest]:
        return [manifest for manifest in self.states().manifests() if manifest.status == "failed"]

    def run(self, stage: str, keys: Sequence[str] | None = None) -> list[Manifest]:
        """Brings a stage up to date at these cutoffs (default: all), and its inputs before it.

        A failed check is not raised: it shows in the status of its manifest, and of those that it blocks.
        """
        if stage not in stage_names(self.spec):
            raise InputError(f'there is no stage "{stage}". {suggest(stage, stage_names(self.spec))}')
        with self.announcing():
            if stage == "report":
                return [self._report()]
            states = self._build(lambda: [(stage, key) for key in (self.graph.cutoffs if keys is None else keys)])
        return [states.current(stage, key) for key in (self.graph.cutoffs if keys is None else keys)]

    def run_all(self, report: bool = True) -> None:
        """Builds all that can be built, and then raises the first failed check, if there is one."""
        with self.announcing():
            self._build(lambda: None)
            if report:
                self._report()
        if failures := self.failures():
            others = f" {len(failures) - 1} more partitions failed a check." if len(failures) > 1 else ""
            raise CheckFailed(f"{failures[0].name}: {failures[0].reason}{others}")

    def read(self, stage: str, key: str) -> "pd.DataFrame":
        """A stored partition. One that is stale, or that failed a check, is refused."""
        return self.states().read(stage, key)

    def results(self) -> "Results":
        """The results of every partition that is current."""
        from hitherto.runner.gather import gather

        return gather(self._builder(PartitionStates(self.store, self._survey.read())), self.project.tenant)

    def summary(self) -> dict[str, Any]:
        """The summary of the latest report."""
        return self.store.read_json("summary.json") or {}

    def model_at(self, at: "pd.Timestamp") -> tuple[str, "Fitted"]:
        """The latest cutoff at or before `at` that has models, and those models. They are fitted if need be."""
        graph, calendar = self._survey.read(), self.project.history.calendar
        at = calendar.stamp(calendar.instant(at))
        reason = f"the first cutoff with a model is {graph.score_from}"
        for key in sorted({fit for key, fit in graph.fitted_at.items() if calendar.cutoff(key) <= at}, reverse=True):
            self.run("models", [key])
            states = PartitionStates(self.store, graph)
            manifest = states.usable("models", key)
            if manifest.status == "done":
                return key, self._builder(states).model(key).fitted
            reason = manifest.reason
        raise InputError(f"there is no model from before {at:%Y-%m-%d %H:%M}: {reason}. Choose a later time.")

    def checked_model_at(self, at: "pd.Timestamp") -> tuple[str, "Fitted"]:
        """`model_at`, once all that had arrived by `at` has passed its checks: new rows read more than it did."""
        found, calendar = self.model_at(at), self.project.history.calendar
        arrived = [key for key in self.graph.cutoffs if calendar.cutoff(key) <= at]
        with self.announcing():
            checked = [(f"clean/{table}", key) for table in self.spec.tables for key in arrived]
            states = self._build(lambda: checked)
        for place in checked:
            states.usable(*place)
        return found

    def predict(self, at: Any = None) -> "pd.DataFrame":
        """The predictions of `best` at any instant (default: as far as the data is complete), ranked, with reasons."""
        from hitherto.results.ranking import in_rank_order

        return in_rank_order(self._predict(at)[1], self.project.kind)

    def actions(self, at: Any = None) -> "pd.DataFrame":
        """Whom to act on at any instant (default: as far as the data is complete)."""
        from hitherto.results.actions import action_list

        if not self.spec.act:
            raise InputError("there is no list of actions, since the spec has no `act`. Add it.")
        return action_list(self.project.kind, self.spec.act, *self._predict(at))

    def issue(self, at: Any = None) -> "pd.DataFrame":
        """Predicts, keeps the predictions and any actions as issued, and delivers them."""
        from hitherto.results.actions import action_list
        from hitherto.results.ranking import in_rank_order
        from hitherto.runner.publishing import issue

        with self.announcing():
            features, predictions = self._predict(at, may_go_back=False)
            actions = action_list(self.project.kind, self.spec.act, features, predictions) if self.spec.act else None
            with self._writing():
                issue(self.project, self.store, self.graph, predictions, actions)
        return in_rank_order(predictions, self.project.kind)

    def erase(self, entity: Sequence[str]) -> dict[str, int]:
        """Removes an entity from the kept history. Gives the number of its rows that each table had there."""
        from hitherto.dataset.kept import erase

        with self._survey.forgetting():
            return erase(self.spec, self.store, entity)

    def _predict(self, at: Any, may_go_back: bool = True) -> tuple["pd.DataFrame", "pd.DataFrame"]:
        """The rows' features, and their ranked predictions in the same order."""
        from hitherto.results.ranking import ranked
        from hitherto.runner.predict import features_at, instant_to_predict

        self._survey.read()
        kind = self.project.kind
        at = instant_to_predict(at, kind, may_go_back)
        _, fitted = self.checked_model_at(at)
        features = features_at(kind.at(fitted.chosen_at), at)
        return features, ranked(kind, fitted, features, fitted.predict(kind, features))

    @contextmanager
    def _writing(self) -> Iterator[PartitionStates]:
        with self._survey.writing() as graph:
            yield PartitionStates(self.store, graph)

    @contextmanager
    def announcing(self) -> Iterator[None]:
        """Tells the webhook of an error or a failed check inside, once, however these are nested."""
        before, announce, self._announce = len(self.built), self._announce, False
        try:
            yield
        except Exception as error:
            if announce:
                webhook.announce_error(self.project, error)
            raise
        finally:
            self._announce = announce
            if announce:
                webhook.announce_checks(self.project, self.built[before:])

    def _build(self, wanted: Callable[[], list[Place] | None]) -> PartitionStates:
        states = self.states()
        if not states.pending(wanted()):
            return states
        with self._writing() as states:
            builder = self._builder(states)
            for stage, group in groupby(states.pending(wanted()), lambda pending: pending.stage):
                self._build_stage(builder, stage, [str(pending.key) for pending in group])
        return states

    def _build_stage(self, builder: "Builder", stage: str, keys: list[str]) -> None:
        states = builder.states

        def unbuilt(keys: list[str]) -> list[str]:
            """A check that has failed since they were listed may have blocked some of them."""
            return [key for key in keys if states.state(stage, key) is None]

        if not (keys := unbuilt(keys)):
            return
        # Under `refit`, a cutoff that is served by another's models waits for those.
        served = [key for key in keys if stage == "models" and states.graph.fitted_at.get(key, key) != key]
        done = 0
        self._progress(stage, done, len(keys))
        for wave in ([key for key in keys if key not in served], served):
            with closing(self._outcomes(builder, stage, unbuilt(wave))) as outcomes:
                for key, outcome in outcomes:
                    manifest = outcome.manifest(stage, key, states.graph.inputs[stage][key])
                    self.built.append(states.commit(manifest, outcome.files))
                    done += 1
                    self._progress(stage, done, len(keys))
        if stage == "features":
            builder.kind.history.forget()  # The training rows need the room.

    def _builder(self, states: PartitionStates) -> "Builder":
        from hitherto.runner.builder import Builder

        return Builder(self.project.kind, states)

    def _outcomes(self, builder: "Builder", stage: str, keys: list[str]) -> "Outcomes":
        if not keys:
            return
        if not stage_entry(stage).distributed:
            yield from builder.build(stage, keys)
            return
        self._executor = self._executor or (_cluster(self._dask, builder) if self._dask else _cores())
        yield from self._executor.build(builder, stage, keys)

    def _report_inputs(self, states: PartitionStates) -> dict[str, str]:
        graph = states.graph
        return {
            "results": digest([(each.name, each.status, each.fingerprint) for each in states.manifests()]),
            "data": digest([graph.complete_until, graph.strays, graph.notes, graph.quarantine]),
            "settings": digest(self.spec.model_dump()),
            "code": digest([versions.engine_version(), versions.report_version()]),
        }

    def _report(self) -> Manifest:
        """The report shows what is current, and says which months are missing. It builds none of them."""
        states = self.states()
        if not states.why_stale("report", None, self._report_inputs(states)):
            return states.stored("report", None)
        from hitherto.runner.publishing import publish

        with self._writing() as states:
            inputs = self._report_inputs(states)
            if states.why_stale("report", None, inputs):
                self._progress("report", 0, 1)
                self.built.append(publish(self.project, self._builder(states), inputs))
                self._progress("report", 1, 1)
            return states.stored("report", None)
