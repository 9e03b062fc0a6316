"""Builds fastparse, the sandbox's guard, Pydoop and a wheel's jar. Everything else is in pyproject.toml."""

import os
import shutil
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).parent))
from build_support import carried_jar, pydoop_source

# No -march: workers may have other processors than the client, so vector code is chosen at run time.
FLAGS = ["-O3", "-g0"]

SERCORE = Extension(
    "pydoop_jobs._bundled.pydoop.sercore",
    sources=[],
    language="c++",
    extra_compile_args=["-std=c++11", "-O2", "-g0", "-w", "-include", "cstdint"],
)

# No module, but a library for processes that have no Python.
GUARD = Extension(
    "pydoop_jobs.sandbox.libguard",
    ["pydoop_jobs/sandbox/libguard.pyx"],
    depends=["pydoop_jobs/sandbox/libguard.map"],
    libraries=["dl"],
    extra_compile_args=[*FLAGS, "-ffunction-sections", "-fdata-sections"],
    extra_link_args=["-Wl,--gc-sections,--version-script=pydoop_jobs/sandbox/libguard.map"],
)


class BuildWithPydoop(build_ext):
    def run(self) -> None:
        if os.environ.get("PYDOOP_JOBS_BUILT"):  # run.sh has just built in place; pip would do it all again
            return
        source = pydoop_source.prepare(Path("build/pydoop"))
        SERCORE.sources = sorted(str(path) for path in (source / "src/sercore").rglob("*.c[cp]*"))
        SERCORE.include_dirs = [str(source / "src/sercore/HadoopUtils")]
        pydoop_source.install(source, Path(self.get_ext_fullpath(SERCORE.name)).parent)
        self.parallel = os.cpu_count() or 1
        super().run()


class BuildWithJar(build_py):
    def run(self) -> None:
        java = Path(self.build_lib, "pydoop_jobs/engines/hadoop/java")
        shutil.rmtree(java, ignore_errors=True)  # what an earlier build left would be packed too
        super().run()
        if not self.editable_mode:  # a checkout compiles its sources as they are at each run
            carried_jar.add_to(java)


kernel = [
    Extension(
        f"fastparse.{path.stem}",
        [str(path)],
        include_dirs=["fastparse"],
        depends=[str(header) for header in Path("fastparse").glob("*.h")],
        extra_compile_args=FLAGS,
    )
    for path in sorted(Path("fastparse").glob("*.pyx"))
]
compiled = cythonize(
    [*kernel, GUARD],
    build_dir="build/cython",
    compiler_directives={"language_level": 3, "cdivision": True, "auto_pickle": False},
)

setup(ext_modules=[*compiled, SERCORE], cmdclass={"build_ext": BuildWithPydoop, "build_py": BuildWithJar})
