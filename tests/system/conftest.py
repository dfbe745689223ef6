import subprocess

import pytest
from farm import Farm


@pytest.fixture
def farm(tmp_path):
    farm = Farm(tmp_path)
    yield farm
    farm.close()


@pytest.fixture
def compile_c(tmp_path):
    """compile_c(name, source, *flags) gives the path of a program. A name ending in ++ is C++."""

    def build(name, source, *flags):
        program = tmp_path / "bin" / name.rstrip("+")
        program.parent.mkdir(exist_ok=True)
        source_file = program.with_suffix(".cpp" if name.endswith("++") else ".c")
        source_file.write_text(source)
        subprocess.run(["g++" if name.endswith("++") else "gcc", "-g", source_file, "-o", program, *flags], check=True)
        return program

    return build
