"""Puts the plugin in the mambabuild folder into a toolchain. pip would need its index for that."""

from pathlib import Path

MODULE = Path(__file__).with_name("mambabuild") / "conda_mambabuild.py"
DIST_INFO = "tensorsmith_mambabuild-1.dist-info"
METADATA = "Metadata-Version: 2.1\nName: tensorsmith-mambabuild\nVersion: 1\n"


def install(prefix: Path) -> None:
    python = (prefix / "bin/python").resolve().name
    files = {
        MODULE.name: MODULE.read_text(),
        f"{DIST_INFO}/METADATA": METADATA,
        f"{DIST_INFO}/entry_points.txt": f"[conda]\nmambabuild = {MODULE.stem}\n",
    }
    for name, text in files.items():
        path = prefix / "lib" / python / "site-packages" / name
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
