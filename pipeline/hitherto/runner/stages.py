"""The stages of a project and their checks, from the spec alone."""

from hitherto.spec import Spec

_CHECKS = {
    "features": {"known_before_as_of": True, "replay": True},
    "models": {"labels_closed": True, "overwritten_columns": True},
    "predictions": {"feature_drift": False, "score_drift": False},
    "report": {"metric_drift": False},
}
_UPSTREAM = {
    "models": ["labels", "features"],
    "predictions": ["features", "models"],
    "scores": ["labels", "predictions"],
    "report": ["predictions", "scores"],
}


def stage_names(spec: Spec) -> list[str]:
    """In the order in which they run."""
    of_tables = [f"{step}/{table}" for step in ("raw", "clean") for table in spec.tables]
    return [*of_tables, "labels", "features", "models", "predictions", "scores", "report"]


def upstream_stages(spec: Spec, stage: str) -> list[str]:
    step, _, table = stage.partition("/")
    if step in ("labels", "features"):
        return [f"clean/{name}" for name in spec.tables]
    return [f"raw/{table}"] if step == "clean" else list(_UPSTREAM.get(step, ()))


def check_names(spec: Spec, stage: str) -> dict[str, bool]:
    """Each check of a stage, and whether its failure blocks what depends on the partition."""
    from hitherto.checks.expectations import LABEL_CHECKS, TABLE_CHECKS

    checks = dict((_CHECKS | {"clean": TABLE_CHECKS, "labels": LABEL_CHECKS}).get(stage.partition("/")[0], {}))
    if spec.predict.kind == "forecast":
        checks.pop("score_drift", None)
    return checks
