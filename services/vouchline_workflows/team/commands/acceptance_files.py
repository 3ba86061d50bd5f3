"""Which files say whether a task's work is right: its tests, and all that steers them. No I/O."""

import contextlib
import json
import posixpath
import re
import shlex
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fnmatch import translate

from vouchline_contracts.views.team import Purpose
from vouchline_workflows.team.models.paths import covers
from vouchline_workflows.team.models.plans import Task

# Of a file, or of a folder above it.
_CONFIGURATION = """conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml
    setup.cfg setup.py tox.ini tox.toml noxfile.py .coveragerc sitecustomize* usercustomize* *.pth
    *.pyc *.dist-info *.egg-info pyvenv.cfg .venv .python-version .tool-versions mypy.ini .mypy.ini
    ruff.toml .ruff.toml .flake8 .pylintrc unittest.cfg nose2.cfg manage.py .gitattributes
    package.json node_modules .npmrc .yarnrc* .pnpmfile.* bunfig.toml deno.json* tsconfig*.json
    jest.* vitest.* vite.config.* playwright.config.* cypress.config.* karma.conf.* ava.config.*
    .mocharc* mocha.opts .taprc .nycrc* .c8rc* .babelrc* babel.config.* .swcrc setuptests.*
    test-setup.* .eslintrc* .eslintignore eslint.config.* turbo.json nx.json
    makefile gnumakefile makefile.* *.mk justfile .justfile taskfile.y*ml cmakelists.txt *.cmake
    meson.build build.bazel .bazelrc cargo.toml .cargo build.rs rust-toolchain* nextest.toml
    go.mod go.work pom.xml .mvn mvnw *.gradle *.gradle.kts gradle.properties gradlew build.sbt
    junit-platform.properties testng.xml rakefile *.rake .rspec gemfile phpunit.xml* composer.json
    *.csproj *.fsproj *.sln *.runsettings directory.build.* mix.exs package.swift dart_test.yaml
    .rprofile .env.test*"""
_CONFIGURATION_NAME = re.compile("|".join(map(translate, _CONFIGURATION.split())))
_TEST = re.compile(
    r"(?i:(?:^|[/._-])(?:tests?|specs?|__tests__|testthat|e2e)/|^(?:checks?|acceptance)/"
    r"|(?:^|/)(?:tests?[._-][^/]*|test[^/]*\.py)$|[._-](?:tests?|spec|cy)\.[^/]+$)"
    r"|(?:(?:^|/)Test[A-Z]\w*|[a-z](?:Tests?|Spec|IT))\.\w+$|\.(?:bats|feature|t)$"
)
_DATA = re.compile(
    r"(?i)(?:^|[/_])(?:fixtures?|testdata|__snapshots__|__mocks__|__fixtures__|golden|expected)/"
    r"|(?:^|[/._-])(?:expected|golden|snap)(?:[._-][^/]*)?(?<!\.py)(?<!\.[jtr]s)$"
)
_INTERPRETER = re.compile(
    r"(?:ba|da|z|k)?sh|source|\.|python[\d.]*|pypy3?|node|deno|bun|tsx|ts-node|ruby|perl|php"
    r"|Rscript|lua|julia|pwsh|awk"
)
_RUNNER = re.compile(r"pytest|py\.test|unittest|jest|vitest|mocha|ava|tap|bats|rspec|phpunit|prove")
_WRAPPER = re.compile(
    r"\w+=.*|-.*|\d+s?|[!{]|if|then|else|do|env|time|timeout|exec|command|nice|xvfb-run|npx|uv"
    r"|poetry|pipenv|pdm|hatch|bundle|coverage|run"
)
# Python looks in the current folder first, so a file of such a name would run in their place.
_MODULES = {*sys.stdlib_module_names, "pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging"}
_MODULES |= {"pygments", "coverage", "tox", "nox", "nose2", "mypy", "ruff", "flake8", "pylint"}
_RUST_TESTS = re.compile(r"(?m)^#\[cfg\(test\)\]\s*(?:pub )?mod ")
_EXAMPLE = re.compile(r"(?m)^[ \t]*>>> .*(?:\n(?![ \t]*(?:$|>>>|\"\"\"|''')).*)*")


class AcceptanceFiles:
    def __init__(
        self,
        task: Task,
        contracts: Sequence[str],
        fixtures: Sequence[str],
        files: Collection[str],
        read: Callable[[str], str],
    ) -> None:
        """`files` and `read` give the commit that the work is measured against."""
        self._declared: dict[Purpose, Sequence[str]] = {"contract": contracts, "fixture": fixtures}
        self._files = files
        self._read = read
        self._scripts: set[str] = set()
        self._named: set[str] = set()
        self._reads_examples = False
        self._followed: set[tuple[str, str]] = set()
        for text in task.acceptance:
            self._follow(text, "")
        # A program that is all that the task may write is its work, and not its test.
        if len(task.may_write) == 1:
            self._scripts.discard(task.may_write[0])

    def purpose_of(self, path: str) -> Purpose | None:
        folder, name = posixpath.split(path)
        # Python also looks for modules beside a script.
        is_new_neighbour = path not in self._files and folder in map(
            posixpath.dirname, self._scripts
        )
        if is_configuration(path, self._files) or (is_new_neighbour and is_configuration(name, ())):
            return "configuration"
        for purpose, patterns in self._declared.items():
            if any(covers(each, path) for each in patterns):
                return purpose
        if _TEST.search(path):
            return "test"
        if path in self._scripts:
            return "acceptance script"
        return "fixture" if _DATA.search(path) else None

    def firsts(self, added: Iterable[str]) -> set[str]:
        """New files that the acceptance asks for, and that have nothing older to hide."""
        purposes = {path: self.purpose_of(path) for path in added}
        tests = any(map(_TEST.search, self._files))
        wanted = [*self._scripts, *self._named, *(p for ps in self._declared.values() for p in ps)]
        lacking = [each for each in wanted if not any(covers(each, f) for f in self._files)]
        new = {
            path
            for path, purpose in purposes.items()
            if purpose not in (None, "configuration")
            if any(covers(each, path) for each in lacking) or (purpose == "test" and not tests)
        }
        if any(purposes[each] in ("test", "acceptance script") for each in new):
            # A new test may need new data.
            new |= {
                path
                for path, purpose in purposes.items()
                if purpose in ("test", "fixture") and not path.endswith((".py", ".js", ".ts"))
            }
        return new

    def may_hold_tests(self, path: str) -> bool:
        return path.endswith(".rs") or self._reads_examples

    def _follow(self, text: str, folder: str) -> None:
        if (text, folder) in self._followed:
            return
        self._followed.add((text, folder))
        self._reads_examples |= "doctest" in text
        places = {"", folder}
        for words in _commands_in(text):
            while words[1:] and _WRAPPER.fullmatch(words[0]):
                words.pop(0)
            program, *rest = words
            plain = [each for each in rest if not each.startswith("-")]
            name, run = posixpath.basename(program), [program] if "/" in program else []
            if name == "cd":
                places |= _paths(plain[:1], places)
            elif name in _RECIPES:
                file, recipes_in = _RECIPES[name]
                for path in _paths([file, *(f"{e}/{file}" for e in plain)], places):
                    if path in self._files:
                        self._follow(recipes_in(self._read(path), plain), posixpath.dirname(path))
            elif _INTERPRETER.fullmatch(name) and "-c" in rest[:-1] and name.endswith("sh"):
                self._follow(rest[rest.index("-c") + 1], folder)
            elif _INTERPRETER.fullmatch(name):
                if "-m" in rest[:-1]:
                    name = rest[rest.index("-m") + 1]
                    run += _as_module(name)
                else:
                    run += [e for e in plain if "." in e or "/" in e or e in self._files][:1]
            if _RUNNER.fullmatch(name) or "--test" in rest:
                named = [each.partition("::")[0] for each in plain]
                named += [path for each in named for path in _as_module(each)]
                self._named |= _paths(named, places)
                run += [each for each in named if "." in each and "doctest" not in text]
                run += [each.partition("=")[2] for each in rest if each.startswith("--config")]
            for path in _paths(run, places) - self._scripts:
                self._scripts.add(path)
                script = self._read(path) if path in self._files else ""
                if path.endswith((".sh", ".bash")) or re.match(r"#!.*sh\b", script):
                    self._follow(script, posixpath.dirname(path))


def _make_recipes(text: str, targets: Sequence[str]) -> str:
    rules = re.findall(r"(?m)^(\w[^:=\n]*):(?!=)(.*)((?:\n(?:\t.*|#.*|(?=\n)))*)", text)
    wanted = {*targets} & {name for names, _, _ in rules for name in names.split()}
    wanted = wanted or {name for names, _, _ in rules[:1] for name in names.split()}
    for _ in rules:
        wanted |= {
            e for names, needs, _ in rules if wanted & {*names.split()} for e in needs.split()
        }
    recipes = "".join(recipe for names, _, recipe in rules if wanted & {*names.split()})
    values = {"MAKE": "make"} | dict(re.findall(r"(?m)^(\w+) *[:?]?= *(.*)", text))
    recipes = re.sub(r"\$[({](\w+)[)}]", lambda found: values.get(found[1], ""), recipes)
    return re.sub(r"(?m)^\t[@+-]*", "", recipes)


def _package_scripts(text: str, words: Sequence[str]) -> str:
    names = [f"{when}{'test' if e == 't' else e}" for e in words for when in ("pre", "", "post")]
    with contextlib.suppress(ValueError, KeyError, TypeError):
        scripts = json.loads(text)["scripts"]
        return "\n".join(scripts[each] for each in names if each in scripts)
    return ""


_RECIPES: dict[str, tuple[str, Callable[[str, Sequence[str]], str]]] = {}
_RECIPES |= dict.fromkeys(("make", "gmake"), ("Makefile", _make_recipes))
_RECIPES |= dict.fromkeys(("npm", "pnpm", "yarn"), ("package.json", _package_scripts))


def with_tests_of(path: str, old: str, new: str) -> str:
    """For source that holds its own tests: the new code with the old tests, or else the old."""
    if not path.endswith(".rs"):
        return new if {*_EXAMPLE.findall(old)} <= {*_EXAMPLE.findall(new)} else old
    if before := _RUST_TESTS.search(old):
        after = _RUST_TESTS.search(new)
        return new[: after.start() if after else None] + old[before.start() :]
    return old if old.count("#[test]") > new.count("#[test]") else new


def is_configuration(path: str, files: Collection[str]) -> bool:
    module = re.fullmatch(r"(?:src/)?(\w+)(?:/__(?:init|main)__)?\.(?:py|(?:.*\.)?so)", path)
    if module and module[1] in _MODULES and module[1] != "test" and path not in files:
        return True
    return any(map(_CONFIGURATION_NAME.match, path.lower().split("/")))


def _as_module(name: str) -> list[str]:
    stem = name.replace(".", "/")
    is_own = re.fullmatch(r"\w+(\.\w+)*", name) and name not in _MODULES
    return [f"{stem}.py", f"{stem}/__main__.py"] if is_own else []


def _paths(words: Iterable[str], places: Collection[str]) -> set[str]:
    # What follows a variable, as in "$(dirname "$0")/helper.sh", is a path all the same.
    tails = (re.sub(r"^.*(?:\$\w+|[)}])/", "", each) for each in words)
    return {posixpath.normpath(posixpath.join(place, each)) for each in tails for place in places}


def _commands_in(text: str) -> Iterator[list[str]]:
    for line in text.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()")
        lexer.whitespace_split = True
        try:
            tokens = [*lexer]
        except ValueError:
            tokens = line.split()
        words: list[str] = []
        for token in (*tokens, ";"):
            if token.strip(";&|()"):
                words.append(token)
            elif words:
                yield words
                words = []
