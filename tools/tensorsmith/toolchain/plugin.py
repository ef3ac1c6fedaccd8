"""Puts our own modules into a toolchain. pip would need its index for that."""

from pathlib import Path

MAMBABUILD = Path(__file__).with_name("mambabuild") / "conda_mambabuild.py"
ISOLATION = Path(__file__).with_name("isolation.py")
DIST_INFO = "tensorsmith_mambabuild-1.dist-info"
METADATA = "Metadata-Version: 2.1\nName: tensorsmith-mambabuild\nVersion: 1\n"


def files(has_boa: bool) -> dict[str, str]:
    """By their paths in site-packages."""
    name = "tensorsmith_isolation"
    isolation = {
        f"{name}.py": ISOLATION.read_text(),
        f"{name}.pth": f"import {name}; {name}.install()\n",
    }
    mambabuild = {
        MAMBABUILD.name: MAMBABUILD.read_text(),
        f"{DIST_INFO}/METADATA": METADATA,
        f"{DIST_INFO}/entry_points.txt": f"[conda]\nmambabuild = {MAMBABUILD.stem}\n",
    }
    return isolation if has_boa else isolation | mambabuild


def install(prefix: Path, texts: dict[str, str]) -> None:
    python = (prefix / "bin/python").resolve().name
    for name, text in texts.items():
        path = prefix / "lib" / python / "site-packages" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
