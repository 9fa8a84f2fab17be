"""Print the lowest version that pyproject.toml allows of each dependency, as constraints for pip."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
for requirement in [*project["dependencies"], *(need for needs in extras for need in needs)]:
    bound = re.match(r"([\w-]+)(?:\[.*\])?>=([\d.]+)", requirement)
    if not bound:
        raise SystemExit(f"{requirement} has no lower bound")
    print(f"{bound[1]}=={bound[2]}")
