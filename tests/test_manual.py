"""Every snippet in the README and the docs runs and prints what the page shows, and every example runs."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))


def snippets(page):
    """Each with the block of output that follows it, if there is one."""
    pattern = r"^```python\n(.*?)^```\n(?:\n```(?:text)?\n(.*?)^```)?"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def run(snippet, name, namespace):
    """What it prints, as pairs of a line's number and a text."""
    printed = []
    namespace["print"] = lambda *values: printed.append((sys._getframe(1).f_lineno, " ".join(map(str, values))))
    exec(compile(snippet, name, "exec"), namespace)
    return printed


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=lambda page: page.name)
def test_the_snippets_of_a_page_print_what_it_shows(page, scratch_folder):
    namespace = {"__name__": "__main__"}
    for number, (snippet, output) in enumerate(snippets(page), 1):
        printed = run(snippet, f"{page.name}, snippet {number}", namespace)
        assert not output or output == "".join(f"{text}\n" for _, text in printed)
        for place, line in enumerate(snippet.splitlines(), 1):
            if shown := re.fullmatch(
                r"\s*print\(.*\)  # (.*?)(…?)", line
            ):  # a comment there is the output, or its start
                (text,) = (text for at, text in printed if at == place)
                assert text.startswith(shown[1]) if shown[2] else text == shown[1]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_runs_and_shows_something(example, scratch_folder, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out or any(scratch_folder.iterdir())


def test_the_api_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["page"]()
    assert (ROOT / "docs" / "api.md").read_text(encoding="utf-8") == page, "run python docs/make_api.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+\.(?:md|py))(?:#[\w-]+)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
