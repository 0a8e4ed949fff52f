"""Installs a conda environment file with py-rattler: ENVIRONMENT_FILE PREFIX."""

import asyncio
import sys
from pathlib import Path

import rattler
import yaml  # type: ignore[import-untyped]


def match_spec(dependency: str) -> str:
    """Rewrites environment files' `name=version=build`, which rattler does not read."""
    name, *rest = dependency.split("=")
    return " ".join([name, f"{rest[0]}.*", *rest[1:]]) if rest else name


async def install(file: Path, prefix: Path) -> None:
    environment = yaml.safe_load(file.read_text())
    records = await rattler.solve(
        environment["channels"],
        [match_spec(dependency) for dependency in environment["dependencies"]],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]).absolute()))
