"""Tests that the manual's commands and code run as written, and that its links resolve."""

import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
from annotationlib import Format
from pathlib import Path

import pytest
import typer

import mp7gen
from mp7gen.cli import COMMANDS, build_application, main
from tests.conftest import PROJECT_ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (PROJECT_ROOT / "docs").glob("*.md"))]
# The files that Python examples assume to exist, and the sample that stands in for each.
SAMPLES_BY_EXAMPLE_PATH = {
    "archive/tour.mp4": "tour.mp4",
    "archive/tour.mp4.xml": "tour.mp4.xml",
    "broadcast.mp4": "clip.mp4",
    "catalogue.csv": "catalogue.csv",
    "clip.mp4": "clip.mp4",
    "films/specimens.mp4": "specimens.mp4",
    "master.mov": "clip.mp4",
    "tour.mp4": "tour.mp4",
    "tour.xml": "tour.mp4.xml",
}
API_PAGE = "docs/python-api.md"


@pytest.fixture
def working_directory(tmp_path, samples_directory):
    shutil.copytree(samples_directory, tmp_path / "samples")
    return tmp_path


def read_page(page):
    return (PROJECT_ROOT / page).read_text(encoding="utf-8")


def extract_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", read_page(page), re.MULTILINE | re.DOTALL)


def run_bash(script, directory):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(["bash", "-c", script], cwd=directory, env=environment, capture_output=True, encoding="utf-8")


def normalize_output_line(line):
    """Collapse the spacing of `line` and mask its numbers, which other tests check and better analysis may change."""
    return re.sub(r"\d+", "0", " ".join(line.split()))


def list_pages_with_examples(language, marks):
    """Return a parameter for each page that has `language` blocks. Those that use recognition are marked `models`."""
    return [
        pytest.param(page, marks=[*marks, pytest.mark.models] if "recognise" in "".join(blocks) else marks)
        for page in PAGES
        if (blocks := extract_code_blocks(page, language))
    ]


def run_python_examples(page, directory):
    """Run the Python blocks of `page` as one script in `directory`, and return its standard output."""
    script = "\n".join(["import mp7gen", *extract_code_blocks(page, "python")])
    (directory / "page.py").write_text(script, encoding="utf-8")
    result = subprocess.run([sys.executable, "page.py"], cwd=directory, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("page", list_pages_with_examples("console", [pytest.mark.tools, pytest.mark.posix]))
def test_documented_commands_succeed_and_print_the_documented_output(page, working_directory):
    steps = [
        step
        for block in extract_code_blocks(page, "console")
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]
    ]
    assert steps
    for command, *expected_lines in map(str.splitlines, steps):
        result = run_bash(command, working_directory)
        assert result.returncode == 0, f"{command}\n{result.stderr}"
        actual_lines = {normalize_output_line(line) for line in (result.stdout + result.stderr).splitlines()}
        missing_lines = [
            line
            for line in expected_lines
            if line.strip() and "..." not in line and normalize_output_line(line) not in actual_lines
        ]
        assert not missing_lines, f"{command}\n{result.stdout}"


@pytest.mark.parametrize("page", list_pages_with_examples("python", [pytest.mark.slow]))
def test_documented_python_examples_run(page, working_directory, samples_directory):
    if page == API_PAGE:  # It creates its own inputs.
        assert "not a video" in run_python_examples(page, working_directory)
        return
    for example_path, sample_name in SAMPLES_BY_EXAMPLE_PATH.items():
        (working_directory / example_path).parent.mkdir(exist_ok=True)
        shutil.copy(samples_directory / sample_name, working_directory / example_path)
    run_python_examples(page, working_directory)


def test_api_page_names_every_public_function():
    assert [name for name in dir(mp7gen) if not re.search(rf"[`.]{name}\b", read_page(API_PAGE))] == []


def test_api_page_gives_the_real_parameter_names():
    signatures = re.findall(r"^\| `(\w+)\((.*?)\)` \|", read_page(API_PAGE), re.MULTILINE)
    assert signatures
    unknown_parameters = [
        f"{function_name}: {name}"
        for function_name, parameter_list in signatures
        for name in re.findall(r"\w+", parameter_list)
        if name not in inspect.signature(getattr(mp7gen, function_name), annotation_format=Format.STRING).parameters
    ]
    assert unknown_parameters == []


@pytest.mark.parametrize("arguments", [[], *([name] for name in COMMANDS)], ids=["mp7gen", *COMMANDS])
def test_every_option_in_the_help_is_in_the_manual(arguments, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["mp7gen", *arguments, "--help"])
    with pytest.raises(SystemExit):
        main()
    option_pattern = r"(?<![\w-])--[a-z][a-z-]*"
    help_options = set(re.findall(option_pattern, capsys.readouterr().out))
    documented_options = {option for page in PAGES for option in re.findall(option_pattern, read_page(page))}
    assert "--help" in help_options
    assert help_options - documented_options == set()


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_the_command_accepts(name, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["mp7gen", name, "--help"])
    with pytest.raises(SystemExit):
        main()
    examples = re.findall(rf"^ +mp7gen {name} (.+?)(?: [>|] .*)?$", capsys.readouterr().out, re.MULTILINE)
    assert examples
    for example in examples:
        typer.main.get_group(build_application()).commands[name].make_context(name, shlex.split(example))
    assert f"`{name} " in read_page("docs/command-line.md")


@pytest.mark.tools
@pytest.mark.posix
def test_bash_completes_commands_and_options(tmp_path):
    script = """
        source <(_MP7GEN_COMPLETE=source_bash mp7gen)
        finder=$(complete -p mp7gen | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        COMP_WORDS=(mp7gen key) COMP_CWORD=1; $finder mp7gen; echo "${COMPREPLY[@]}"
        COMPREPLY=() COMP_WORDS=(mp7gen report --vi) COMP_CWORD=2; $finder mp7gen; echo "${COMPREPLY[@]}"
    """
    assert run_bash(script, tmp_path).stdout.split() == ["keyframes", "--video"]


def test_links_between_pages_lead_to_files_and_headings():
    broken_links = []
    for page in (PROJECT_ROOT / name for name in (*PAGES, "CHANGELOG.md", "samples/README.md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read_page(page)):
            target = page.parent / name if name else page
            headings = re.findall(r"^#+ (.+)", read_page(target), re.MULTILINE) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken_links.append(f"{page.name}: {name}#{anchor}")
    assert broken_links == []


def test_readme_links_to_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in read_page("README.md")] == []


def test_main_help_has_whole_summaries_and_the_path_of_the_manual(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["mp7gen", "--help"])
    with pytest.raises(SystemExit):
        main()
    command_list, _, manual_path = capsys.readouterr().out.partition("Commands:")[2].partition("Manual: ")
    assert "..." not in command_list
    assert Path(manual_path.strip()).read_text(encoding="utf-8") == read_page("README.md")


def test_source_paths_in_the_manual_exist():
    path_pattern = r"`((?:mp7gen|tests|training|benchmarks|\.ci)/[\w/.-]+\.\w+)`"
    paths = {path for page in PAGES for path in re.findall(path_pattern, read_page(page))}
    assert "mp7gen/recognition/base.py" in paths
    assert [path for path in paths if not (PROJECT_ROOT / path).exists()] == []
