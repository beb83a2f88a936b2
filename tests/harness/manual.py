"""The manual's examples, for tests that run them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def examples(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
