# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx's settings. The Makefile sets KERNEL_SOURCE, whose kernel-doc makes the reference."""

import os
import sys
from pathlib import Path

here: Path = Path(__file__).resolve().parent
kernel: Path = Path(os.environ["KERNEL_SOURCE"]).resolve()
sys.path[:0] = [str(here / "sphinx"), str(kernel / "Documentation/sphinx")]

project: str = "wsx"
extensions: list[str] = ["kerneldoc", "ratio_chart"]
primary_domain: str = "c"
highlight_language: str = "none"

kerneldoc_bin: str = str(kernel / "scripts/kernel-doc")
kerneldoc_srctree: str = str(here.parent)
# Otherwise kernel-doc's own warnings would not fail the build.
os.environ["KDOC_WERROR"] = "1"

html_title: str = "The wsx manual"
html_theme: str = "alabaster"
html_theme_options: dict[str, str] = {
    "description": "A work-stealing executor for Linux",
    "page_width": "1200px",
    "body_max_width": "none",
    "font_size": "16px",
}
html_show_copyright: bool = False
html_copy_source: bool = False
