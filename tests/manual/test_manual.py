"""The manual's links lead somewhere, its reference is current, and its commands work."""

import re
import subprocess

import pytest
from manual import ROOT, follow, origin_of, pictures_of, reference_pages, tutorial_pages

LISTED = subprocess.check_output(["git", "ls-files", "*.md"], cwd=ROOT, text=True)
PAGES = [ROOT / name for name in LISTED.split()]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    for target in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)):
        path, _, anchor = target.partition("#")
        if "://" not in target:
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.relative_to(ROOT)}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links_of(page)
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ]
    assert not broken, "\n".join(broken)


def test_the_index_lists_every_page():
    listed = {path for path, _ in links_of(ROOT / "docs/README.md")}
    assert [page for page in PAGES if page not in listed and page.name != "README.md"] == []


def test_the_pages_that_code_and_messages_name_exist():
    search = ["git", "grep", "-ohE", r"docs/[a-z0-9/-]+\.md"]
    names = subprocess.run(search, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert [name for name in set(names.split()) if not (ROOT / name).exists()] == []


def test_the_generated_reference_is_current():
    stale = [path.name for path, text in reference_pages().items() if path.read_text() != text]
    assert not stale, "run scripts/check-manual --write"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reader")


@pytest.mark.parametrize("page", tutorial_pages(), ids=lambda page: page.stem)
def test_a_tutorial_works_and_makes_its_pictures(page, folder):
    follow(page, folder)
    assert pictures_of(page)
    assert all(origin_of(picture, folder).exists() for picture in pictures_of(page))


def test_the_readmes_commands_work(tmp_path):
    assert "bound" in follow(ROOT / "README.md", tmp_path)
