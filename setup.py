"""The project is described in pyproject.toml. This file only makes each build start afresh."""

import shutil

from setuptools import setup
from setuptools.command.build import build


class FreshBuild(build):
    """Empties `build/` first. Otherwise an upgrade from a clone would also install the modules that it has removed."""

    def run(self) -> None:
        shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()


setup(cmdclass={"build": FreshBuild})
