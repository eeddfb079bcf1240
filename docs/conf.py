"""Sphinx's settings for `make site`. Its source is the repository's root, for the README's sake."""

import spellrace

project, release = "spellrace", spellrace.__version__
extensions = ["myst_parser", "sphinx_external_toc"]
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**.md"]
exclude_patterns = [".*", "site", "runs", "tests"]  # so that they are not even searched
external_toc_path = "docs/contents.yml"
myst_heading_anchors = 4
html_theme, html_show_copyright, html_copy_source = "furo", False, False
html_show_search_summary = False  # a page that is opened as a file may not fetch others
html_favicon = "../web/static/hat.svg"
