"""Telling someone that a run failed, through the command or webhook in the settings."""

import json
import subprocess
import urllib.request
from collections.abc import Mapping

from assets.project import Project
from assets.tags import RETAILER_TAG, WEEK_TAG

TIMEOUT_SECONDS = 20


def send_alert(project: Project, run_tags: Mapping[str, str], message: str) -> str | None:
    """Returns what went wrong in sending, if anything did."""
    alerts, retailer, week = (
        project.settings.alerts,
        run_tags.get(RETAILER_TAG),
        run_tags.get(WEEK_TAG),
    )
    text = f"Shelfcast, {retailer}{f', week of {week}' if week else ''}: {message}"
    body = json.dumps(
        {"retailer": retailer, "week": week, "message": message, "text": text}
    ).encode()
    problems = []
    if alerts.command:
        try:
            subprocess.run(
                alerts.command, input=body, cwd=project.root, timeout=TIMEOUT_SECONDS, check=True
            )
        except (OSError, subprocess.SubprocessError) as error:
            problems.append(f"alerts.command failed: {error}")
    if alerts.webhook:
        request = urllib.request.Request(alerts.webhook, body, {"Content-Type": "application/json"})
        try:
            urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS).close()
        except OSError as error:
            problems.append(f"alerts.webhook failed: {error}")
    return "; ".join(problems) or None
