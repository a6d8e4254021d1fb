"""Tells the user's webhook what failed. Nothing is sent unless the spec names a URL."""

import logging
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from hitherto.dataset import Dataset
from hitherto.errors import HithertoError
from hitherto.store import Manifest

MAX_FAILURES = 50
_TEAMS_HOSTS = (".webhook.office.com", ".logic.azure.com", ".api.powerplatform.com")


def announce_checks(project: Dataset, built: Iterable[Manifest]) -> None:
    """One message for all the checks that failed on these partitions, blocking ones and then the newest first."""
    failures = [
        {
            "stage": made.stage,
            "cutoff": made.key,
            "check": each.check,
            "blocking": each.blocking,
            "message": each.message,
        }
        for made in built
        for each in made.verdicts
        if not each.passed
    ]
    failures.sort(key=lambda failure: (failure["blocking"], failure["cutoff"] or "later"), reverse=True)
    if failures:
        first, others = failures[0], f" ({len(failures) - 1} more)" if len(failures) > 1 else ""
        place = " ".join(str(first[part]) for part in ("stage", "cutoff") if first[part])
        _post(project, f"{first['check']} failed on {place}: {first['message']}{others}", failures[:MAX_FAILURES])


def announce_error(project: Dataset, error: Exception) -> None:
    """Only Hitherto's own messages are known to hold no secret, so any other error is sent by name alone."""
    _post(project, f"the run stopped: {error if isinstance(error, HithertoError) else type(error).__name__}", [])


def payload_for(url: str, message: dict[str, Any]) -> dict[str, Any]:
    """Google Chat refuses any field that it does not know, and Teams shows only an Adaptive Card."""
    host = urlsplit(url).hostname or ""
    if host == "chat.googleapis.com":
        return {"text": message["text"]}
    if not host.endswith(_TEAMS_HOSTS):
        return message
    text = {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": message["text"]}]}  # Not Markdown.
    card = {"type": "AdaptiveCard", "version": "1.2", "body": [text]}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return message | {"type": "message", "attachments": [attachment]}


def _post(project: Dataset, text: str, failures: list[dict[str, Any]]) -> None:
    spec = project.spec
    if not spec.webhook:
        return
    import requests
    from requests.adapters import HTTPAdapter, Retry

    from hitherto.sources.secrets import expand

    name = " ".join(filter(None, (spec.name, project.tenant)))
    # Chat tools read angle brackets in `text` as links and mentions.
    shown = f"{name}: {text}".replace("<", "\N{FULLWIDTH LESS-THAN SIGN}")
    message = {"text": shown, "project": spec.name, "tenant": project.tenant, "failures": failures}
    retry = Retry(total=2, connect=0, read=0, backoff_factor=0.5, status_forcelist=(429, 502, 503, 504),
                  allowed_methods=None, respect_retry_after_header=False)  # fmt: skip
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            url = expand(spec.webhook, "webhook")
            response = session.post(url, json=payload_for(url, message), timeout=10, allow_redirects=False)
        problem = f"HTTP {response.status_code}" if response.status_code >= 300 else None
    except HithertoError as error:
        problem = str(error)
    except (requests.RequestException, ValueError) as error:
        problem = type(error).__name__  # Its message holds the URL, which is a secret.
    if problem:
        logging.getLogger("hitherto").warning("The webhook was not told of a failure: %s", problem)
