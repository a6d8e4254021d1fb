"""A mistake in the YAML file is reported with its line, its value and a fix, and without a heavy import."""

import subprocess
import sys

import pytest

from hitherto import InputError
from hitherto.validate import read_spec

SPEC = """\
name: pay
entity: worker
tables:
  pay:
    source: pay.csv
    time: 'on'
    columns: {worker: id, on: date, salary: number, left: date, why: {type: category, known: left}, sex: SENSITIVE}
  rates: {source: rates.csv, time: day, columns: {bank: id, day: date, rate: number}}
predict: {kind: window, of: pay.left, horizon: 3mo}
features:
  raises: {of: pay.salary, agg: [sum, mean], window: [30d, 1y]}
""".replace("SENSITIVE", "{type: category, sensitive: true}")


def test_lists_of_options_become_suffixes(tmp_path):
    (tmp_path / "h.yaml").write_text("\ufeff" + SPEC.replace("\n", "\r\n"))
    names = ["raises_sum_30d", "raises_sum_1y", "raises_mean_30d", "raises_mean_1y"]
    assert list(read_spec(tmp_path / "h.yaml").features) == names


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (
            "pay.salary",
            "pay.salery",
            ':11: features.raises.of: table "pay" has no column "salery". Did you mean "salary"?',
        ),
        ("3mo", "3m", ':9: predict.horizon: "3m" is ambiguous. Write 3mo for months'),
        ("window: [", "windw: [", ':11: features.raises.windw: no such setting. Did you mean "window"?'),
        ("mean]", "meen]", ':11: features.raises.agg: there is no aggregation "meen". Did you mean "mean"?'),
        ("pay.salary", "pay.why", 'sum takes flag or number, and "pay.why" has type category'),
        ("kind: window", "kind: windows", ":9: predict.kind: must be one of: window, event"),
        (", horizon: 3mo", "", ":9: predict.horizon: this setting is required"),
        ("entity: worker", "entity: wroker", ':2: entity: no table has a column "wroker". Did you mean "worker"?'),
        ("entity: worker", "name: again", ':2: "name" is also set on line 1'),
        ("entity: worker", "entity: [worker", "not valid YAML"),
        ("entity: worker", "entity: worker\ntimezone: America/Chicgo", 'Did you mean "America/Chicago"?'),
        ("agg: [", "where: \"__import__('os')\", agg: [", "is not part of the language"),
        ("agg: [", "where: salary.mean() > 1, agg: [", "is not part of the language"),
        ("agg: [", "where: salary.mean > 1, agg: [", "points to no table"),
        ("agg: [", "where: why == quit, agg: [", "Text goes in quotes: 'quit'"),
        ("agg: [", "where: \"sex == 'f'\", agg: [", "pay.sex is sensitive, so it cannot reach a model"),
        ("agg: [", "by: sex, agg: [", "pay.sex is sensitive"),
        ("agg: [", "by: why, agg: [", "pay.why is not known until left"),
        ("pay.salary", "rates.rate", '"rates" has no column of the entity. Add `by: everyone`'),
        ("window: [30d, 1y]", "next: 30d", '"pay.salary" is never known early'),
        ("features:", "features:\n  a: {expr: b}\n  b: {expr: a}", "depends on itself"),
        ("features:", "features:\n  raises_sum_1y: {expr: '1'}", 'makes "raises_sum_1y"'),
        ("features:", "population: {of: pay, until: 'on'}\nfeatures:", "every spell would end as it begins"),
        ("window, of: pay.left, horizon: 3mo", "event, of: pay.salary, given: why", '"why" is not known until left'),
        ("window, of: pay.left, horizon: 3mo", "event, of: pay.salary, given: salary", '"salary" is what is predicted'),
        ("features:", "cutoffs: {start: 2024-03, end: 2023-01}\nfeatures:", "cutoffs.end: is before start"),
        ("features:", "a: &a [*a]\nfeatures:", "past the limit of 20 levels"),
        ("[30d, 1y]", str([f"{n + 1}d" for n in range(6000)]), "past the limit of 10,000 features"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named(right, wrong, message, tmp_path):
    assert right in SPEC
    (tmp_path / "h.yaml").write_text(SPEC.replace(right, wrong))
    with pytest.raises(InputError) as error:
        read_spec(tmp_path / "h.yaml")
    assert message in str(error.value)


def test_validating_a_spec_imports_nothing_heavy(tmp_path):
    (tmp_path / "h.yaml").write_text(SPEC)
    program = "import sys, hitherto.validate; hitherto.validate.read_spec('h.yaml'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not {"pandas", "numba", "sklearn", "dagster"} & set(loaded.stdout.split())
