"""What the UI says of each asset and check. It reads these as Markdown, so they hold no text of the user's."""

ASSETS = {
    "raw": "The record of the source rows that arrived in the month before the cutoff.",
    "clean": "Those rows, typed and validated. Bad rows are set aside in quarantine, each with its line and reason.",
    "labels": "One row an entity and `as_of`: what happened next, and when that became known.",
    "features": "One row an entity and `as_of`: each feature, from what was known before `as_of`.",
    "models": "The cutoff's models, trained on the earlier rows whose labels had closed by then.",
    "predictions": "One row an entity, `as_of` and model: the prediction that a run on that day would have made.",
    "scores": "One row a model and metric: how the cutoff's predictions fared, once their labels closed.",
    "report": "`report.html`, `summary.json`, `metrics.csv` and `predictions.csv`, over all cutoffs.",
}

CHECKS = {
    "volume": "About as many rows arrived as in the periods before.",
    "missing_share": "No column is missing much more often than in the periods before.",
    "expectations": "The rows meet the spec's `expect` list.",
    "label_rate": "The labels' mean is near that of the cutoffs before.",
    "label_feed": "The outcomes have not fallen silent before `complete_until`.",
    "known_before_as_of": "Every value that a feature read was known before its row's `as_of`.",
    "replay": "For a sample of entities, the features are the same with the future removed from the tables.",
    "labels_closed": "Every training label had closed by the cutoff.",
    "overwritten_columns": "No column looks as if it was overwritten or filled in after the fact.",
    "feature_drift": "The features are distributed much as in the training rows.",
    "score_drift": "The predictions are distributed much as those of the training rows.",
    "metric_drift": "The latest score is within its usual range.",
}
