"""Take the GPU report to a host without a network. This needs only the standard library.

python -m bench.wheels download PYTHONS HOST_HAS   fills wheels/, where there is a network
python -m bench.wheels install                     makes .venv-gpu, on the host
"""

import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]
WHEELS, ENVIRONMENT = ROOT / "wheels", ROOT / ".venv-gpu"
EXTRA = "gpu-report"
CUSPARSE = "nvidia-cusparse-cu12"  # for a host that has none; any driver since 525 runs it
TOOLS = "pip", "setuptools"
GRAPH = ROOT.parent / "shared" / "data" / "graphs" / "com-dblp.npz"
GLIBC = 28
PLATFORMS = [f"manylinux_2_{minor}_x86_64" for minor in range(GLIBC, 4, -1)] + [
    f"manylinux{year}_x86_64" for year in (2014, 2010, 1)
]


def download(pythons, host_has):
    """pip would judge markers by this machine, so uv resolves for the host."""
    shutil.rmtree(WHEELS, ignore_errors=True)
    for version in pythons.split():
        resolve = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--only-binary=:all:"]
        resolve += f"--python-version={version}", f"--python-platform=x86_64-manylinux_2_{GLIBC}"
        resolve += (f"--no-emit-package={name}" for name in host_has.split())
        pins = subprocess.check_output(
            [*resolve, f"--extra={EXTRA}", "--no-annotate", "--no-header", "pyproject.toml", "-"],
            input="\n".join([*TOOLS, CUSPARSE]),
            text=True,
            cwd=ROOT,
        )
        fetch = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", WHEELS]
        fetch += f"--python-version={version}", *(f"--platform={name}" for name in PLATFORMS)
        subprocess.run([*fetch, "--only-binary=:all:", *pins.split()], check=True)
    if GRAPH.exists():
        shutil.copyfile(GRAPH, WHEELS / GRAPH.name)
    size = sum(path.stat().st_size for path in WHEELS.iterdir()) / 2**20
    print(f"{WHEELS} holds {size:.0f} MiB. Take it to the host with this checkout.")


def install():
    """The host's packages are used and left alone, also if they are in an environment."""
    venv.create(ENVIRONMENT, symlinks=True, with_pip=not WHEELS.exists())
    folders = site.getsitepackages() + [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)
    own = sysconfig.get_path("purelib", "posix_prefix", {"base": ENVIRONMENT})
    lines = (f"import site; site.addsitedir({name!r})\n" for name in folders if name != own)
    Path(own, "host.pth").write_text("".join(lines), "utf-8")

    python = ENVIRONMENT / "bin" / "python"
    if WHEELS.exists():
        pip = python, min(WHEELS.glob("pip-*.whl")) / "pip", "install", "--no-index"
        pip += "--find-links", WHEELS
    else:
        pip = python, "-m", "pip", "install"
    pip += "--quiet", "--disable-pip-version-check", "--no-compile", "--no-warn-conflicts"
    if subprocess.run([*pip, "--editable", f"{ROOT}[{EXTRA}]"]).returncode:
        version = sysconfig.get_python_version()
        sys.exit(
            "sme was not installed. For a folder with every package, run where there is a "
            f"network: make wheels HOST_PYTHONS={version} HOST_HAS="
        )
    find = "from cuda.pathfinder import load_nvidia_dynamic_lib as load; load('cusparse')"
    if subprocess.run([python, "-c", find], capture_output=True).returncode:
        subprocess.run([*pip, CUSPARSE], capture_output=True)  # the report says if it is missing


if __name__ == "__main__":
    {"download": download, "install": install}[sys.argv[1]](*sys.argv[2:])
