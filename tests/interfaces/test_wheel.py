import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_source_file_and_only_under_sme(tmp_path):
    """An editable install hides a package or a data file that pyproject.toml leaves out."""
    source = tmp_path / "source"
    shutil.copytree(
        ROOT / "sme", source / "sme", ignore=shutil.ignore_patterns("__pycache__", ".*")
    )
    expected = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)

    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, source]
    subprocess.run(build, check=True, timeout=120)

    (wheel,) = tmp_path.glob("sme_graph-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
