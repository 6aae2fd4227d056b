"""./dev conformance: askew beside the libraries that it replaces."""

import re

from devtool import testing
from devtool.shell import ROOT, say

PAGE = ROOT / "docs/reliability.md"


def check(filter: str | None) -> None:
    """Runs the comparisons, then lists where askew differs on purpose."""
    testing.Run(filter).peers()
    section = re.search(r"^### Deliberate differences\n(.*?)^#", PAGE.read_text(), re.M | re.S)
    assert section is not None
    say(f"\nNo comparison failed. These differences are deliberate:\n{section[1]}")
