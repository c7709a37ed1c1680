import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

import xlfast
from xlfast.cli.main import program

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
PACKAGES = ["evaluation", "io", "mining", "nmt", "scale", "search", "sklearn", "smt", "study"]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for path, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def listed_calls(module):
    """The names in the first column of the module's section of the API page, each with its arguments."""
    section = prose(ROOT / "docs/api.md").split(f"\n## {module}\n")[1].split("\n## ")[0]
    cells = " ".join(re.findall(r"^\| (`[^|]*)", section, re.MULTILINE))
    return {name: re.findall(r"\w+", arguments) for name, arguments in re.findall(r"`(\w+)([^`]*)`", cells)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}


def test_every_command_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    assert [name for name in program.list_commands(None) if f"xlfast {name}" not in text] == []


def options_of(words):
    """The options of the command that these words start with, or of any command of that group."""
    command = program.get_command(None, words[0])
    commands = getattr(command, "commands", {})
    chosen = [commands[words[1]]] if words[1:] and words[1] in commands else [command, *commands.values()]
    return {name for one in chosen for option in one.params for name in option.opts + option.secondary_opts}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_shown_have_the_options_shown(page):
    unknown = []
    for line in re.findall(r"(?:^|`)xlfast (\w[^`#|\n]*)", page.read_text().replace("\\\n", ""), re.MULTILINE):
        words = line.split()
        # The drop-ins parse their own flags.
        if words[0] not in ("muse", "vecmap") and (shown := [word for word in words if word.startswith("--")]):
            unknown += [(words[0], option) for option in shown if option not in options_of(words)]
    assert unknown == []


@pytest.mark.parametrize("name", ["xlfast", *(f"xlfast.{package}" for package in PACKAGES)])
def test_the_api_page_lists_the_public_names_with_their_arguments(name):
    module = import_module(name)
    public = set(module.__all__)
    if module is not xlfast:
        public -= {name for name in public if getattr(module, name) is getattr(xlfast, name, None)}
    listed = listed_calls(name)
    assert set(listed) == public
    for function, arguments in listed.items():
        if arguments:
            parameters = inspect.signature(getattr(module, function)).parameters
            assert [parameter for parameter in parameters if parameter in arguments] == arguments, function
