"""Every page is followed, so that a new page or command is tested without being listed anywhere."""

import pkgutil
import re
import shlex
from pathlib import Path

import pytest
import typer

from hydrofw.cli.app import app
from manual import unrun
from manual.reader import PAGES, ROOT, Reader, fixture_name, inline, parsed

FIXTURES = {
    name
    for file in Path(__file__).parent.glob("pages_*.py")
    for name in re.findall(r"^def (\w+_page)\(", file.read_text(encoding="utf-8"), re.M)
}
each_page = pytest.mark.parametrize("page", PAGES, ids=fixture_name)


@each_page
def test_the_page_works_as_printed(page, reader, request):
    if fixture_name(page) in FIXTURES:
        request.getfixturevalue(fixture_name(page))
    reader.follow()


def test_every_fixture_has_its_page():
    assert not FIXTURES - {*map(fixture_name, PAGES)}


@each_page
def test_commands_and_names_within_sentences_exist(page, cli):
    commands = typer.main.get_command(app).commands
    for code in (span.content for span in inline(page.read_text(encoding="utf-8"), "code_inline")):
        if re.fullmatch(r"hydrofw (--help|plugins|describe [a-z_0-9]+)", code):
            assert cli(*code.split()[1:])[0] == 0, code
        elif code.startswith("hydrofw "):
            _, name, *words = shlex.split(code)
            known = {option for parameter in commands[name].params for option in parameter.opts}
            assert {word for word in words if word.startswith("--")} <= known, code
        elif name := re.match(r"hydrofw(\.\w+)+(?=\(|$)", code):
            pkgutil.resolve_name(name[0])
        elif re.match(r"(python benchmarks/|make |pip install [^-])", code):
            assert unrun.checked(code), code


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = parsed(page.read_text(encoding="utf-8"))
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each local target's path, and its anchor or ""."""
    text = page.read_text(encoding="utf-8")
    found = [link.attrs["href"] for link in inline(text, "link_open")] + [i.attrs["src"] for i in inline(text, "image")]
    local = [target.partition("#") for target in found if "://" not in target]
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in local]


def test_links_lead_somewhere_and_every_page_is_linked():
    found = [(page, *link) for page in (*PAGES, ROOT / "CHANGELOG.md") for link in links(page)]
    broken = [each for each in found if not each[1].exists() or (each[2] and each[2] not in anchors(each[1]))]
    assert not broken, "\n".join(f"{page}: {file}#{anchor}" for page, file, anchor in broken)
    assert set(PAGES) - {file for page, file, _ in found if file != page} <= {ROOT / "README.md"}


def test_the_pages_that_the_source_names_exist():
    for folder in ("framework", "plugins", "examples", "benchmarks"):
        for file in (file for file in (ROOT / folder).rglob("*") if file.suffix in (".py", ".toml", ".html", ".md")):
            for named in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8")):
                assert (ROOT / named).is_file(), f"{file} names {named}"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\nhydrofw describe gmd\n```", "did you mean"),
        ("```sh\nsbatch job.sh\n```", "unrun.py"),
        ("```sh\nmake tset\n```", "Makefile"),
        ("```bash\nhydrofw plugins\n```", "no bash block"),
        ("```\nhydrofw plugins\n```", "as sh"),
        ("```python\nassert 1 > 2, 'it ran'\n```", "it ran"),
        ("```toml\n[calibration]\nevalutions = 5\n```", "evalutions"),
        ("```toml\n[models.gdm]\nuse = 'gdm'\nepochs = 5\n```", "epochs"),
        ("```toml\n[[forcing.stations]]\nheight = 5\n```", "height"),
        ("Open `runs/report.html`.", "do not write"),
    ],
)
def test_a_wrong_page_fails(text, complaint, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("page.md").write_text(text, encoding="utf-8")
    with pytest.raises(AssertionError, match=complaint):
        Reader(Path("page.md"), cli).follow()
