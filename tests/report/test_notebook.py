"""What a real Jupyter kernel shows for a project, a backtest and its results."""

from jupyter_client.manager import run_kernel

from hitherto.report.notebook import progress_bar

CELL = """
import hitherto, numpy as np, pandas as pd
chance = np.random.default_rng(0)
days = pd.Timestamp("2024-01-01") + pd.to_timedelta(chance.integers(0, 240, 600), unit="D")
table = {"source": "sqlite:///secret.db", "table": "t", "time": "day", "columns": {"id": "id", "day": "date"}}
spec = {
    "name": "shop",
    "entity": "id",
    "tables": {"<b>orders": table},
    "predict": {"kind": "window", "of": "<b>orders", "horizon": "1mo"},
    "features": {"orders": {"of": "<b>orders", "agg": "count"}},
    "cutoffs": {"score_from": "2024-07"},
    "models": ["baseline", "linear"],
}
project = hitherto.load(spec, {"<b>orders": pd.DataFrame({"id": chance.integers(0, 80, 600), "day": days})})
display(project)
project.backtest()
"""


def test_a_notebook_shows_the_question_the_progress_and_the_scores():
    shown = []

    def keep(message):
        if html := message["content"].get("data", {}).get("text/html"):
            shown.append(html)

    with run_kernel() as kernel:
        reply = kernel.execute_interactive(CELL, output_hook=keep, timeout=600)["content"]
    assert reply["status"] == "ok", reply.get("evalue")
    project, *progress, results = shown
    assert "the chance of any &lt;b&gt;orders within" in project
    assert any("<progress" in each and "models: 1 of" in each for each in progress)
    assert "median AUC" in results
    assert not any("<b>" in each or "secret" in each for each in shown)


def test_outside_a_notebook_a_backtest_shows_no_progress():
    assert progress_bar() is None
