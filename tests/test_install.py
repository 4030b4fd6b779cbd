"""What a wheel holds. `.ci/installs` goes on to install it and use it."""

import email
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
SHIPPED_FOLDERS = ("core", "ui", "pages", "data", ".streamlit")
NOT_SOURCE = shutil.ignore_patterns("__pycache__", "*.lock", "*.tmp", "*.wal", ".DS_Store")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, since a build leaves files behind."""
    copy = tmp_path_factory.mktemp("source")
    for folder in (*SHIPPED_FOLDERS, "tests"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=NOT_SOURCE)
    for file in filter(Path.is_file, ROOT.iterdir()):
        shutil.copy(file, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as archive:
        yield archive


def test_the_wheel_holds_every_module_and_asset_and_nothing_else(source, wheel):
    files = [source / "Home.py", *(path for name in SHIPPED_FOLDERS for path in (source / name).rglob("*"))]
    expected = {f"tokenloupe/{path.relative_to(source).as_posix()}" for path in files if path.is_file()}
    found = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert sorted(expected - found) == [], "list these under [tool.setuptools] in pyproject.toml"
    assert sorted(found - expected) == []


def test_the_wheel_requires_what_requirements_txt_lists(wheel):
    (name,) = (name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
    metadata = email.message_from_bytes(wheel.read(name))
    required = {Requirement(line) for line in metadata.get_all("Requires-Dist") if "extra ==" not in line}
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    assert required == {Requirement(text) for line in lines if (text := line.partition("#")[0].strip())}
    assert metadata.get_all("License-File") == ["LICENSE"]
