"""What `workspace.yaml` loads: the project in SHELFCAST_DIR, else in this folder, else the demo."""

import os
from pathlib import Path

from assets.settings import SETTINGS_FILE, Settings
from pipelines.build import build_definitions

named = os.environ.get("SHELFCAST_DIR")
root = Path(named or ("." if Path(SETTINGS_FILE).exists() else "demo")).resolve()
has_project = named or (root / SETTINGS_FILE).exists()
definitions = build_definitions(
    root, Settings.load(root / SETTINGS_FILE) if has_project else Settings()
)
