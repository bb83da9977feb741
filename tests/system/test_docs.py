"""The manual's links."""

import re

from harness import SOURCE

README = SOURCE / "README.md"
PAGES = sorted(SOURCE.glob("docs/*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """The file and the anchor of each, apart from those to other sites."""
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor
            in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))]


def anchors(page):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)]


def test_every_link_leads_somewhere():
    broken = [f"{page.name}: {path}#{anchor}"
              for page in (README, SOURCE / "CHANGELOG.md", *PAGES) for path, anchor in links(page)
              if not path.exists() or anchor and anchor not in anchors(path)]
    assert not broken, "\n".join(broken)


def test_the_readme_leads_to_every_page():
    assert PAGES and not set(PAGES) - {path for path, _ in links(README)}
