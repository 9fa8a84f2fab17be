"""The manual's examples that need PyTorch."""

import pytest
from test_docs import NEEDS_TORCH, PAGES, check_page, text_of


@pytest.mark.parametrize(
    "page", [p for p in PAGES if NEEDS_TORCH.search(text_of(p))], ids=lambda page: page.name
)
def test_examples(page, tmp_path):
    check_page("".join(NEEDS_TORCH.findall(text_of(page))), tmp_path)
