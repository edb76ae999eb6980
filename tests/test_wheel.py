"""The wheel, installed outside the checkout, has all that the demo and the UI need."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from benchmarks.ui import serving

CHECKOUT = Path(__file__).parents[1]
SHORT_DEMO = """
from assets.setup import demo
from pipelines.cli import main

demo.HISTORY_WEEKS = 12
main()
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A new environment's `bin`. It borrows the libraries of this one, but not the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    left_out = shutil.ignore_patterns(".*", "demo", "build", "tests", "*.egg-info", "__pycache__")
    source = shutil.copytree(CHECKOUT, folder / "source", ignore=left_out)
    venv.create(folder / "venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-index"]
    subprocess.run(
        [*pip, "wheel", *offline, "--no-build-isolation", source], cwd=folder, check=True
    )
    [wheel], python = folder.glob("*.whl"), folder / "venv" / "bin" / "python"
    subprocess.run([*pip, "--python", python, "install", "-I", *offline, wheel], check=True)
    shutil.rmtree(source)
    [packages] = folder.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return python.parent


def test_the_demo_and_the_ui_run_from_an_empty_folder(installed, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    subprocess.run([installed / "python", "-c", SHORT_DEMO, "demo"], check=True)
    assert len(list(tmp_path.glob("demo/reports/*/*.html"))) == 4

    with serving(Path("demo"), installed / "shelfcast") as ui:
        ui.location()
        assets = ui.ask("{ assetNodes { assetKey { path } } }")
    assert {"assetKey": {"path": ["weekly_forecast"]}} in assets
