"""A small manual for the tests of the `site` source."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

project: str = "Kettle"
extensions: list[str] = ["sphinx.ext.autodoc", "sphinx.ext.viewcode"]
