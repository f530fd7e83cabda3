"""A reader who follows one page of the manual, from top to bottom, in an empty folder.

| Block | The reader |
|---|---|
| sh, bat | Types each line. `hydrofw` runs in this process and must exit with 0. `unrun.py` lists the exceptions |
| python | Runs it, with the names that the page's earlier blocks made |
| toml | Checks its keys and values against the schemas |
| First line `# NAME.EXT` or `# add to NAME.EXT` | Writes it to that file, or appends it, and does not run it |
| diff | Applies it to the file that its first line, `--- NAME`, names |
| csv, text | Only reads it |

At the end, each file that the page says to open must exist. A page's fixture may prepare the reader: see conftest.py.
"""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from markdown_it import MarkdownIt

from manual import fragments, unrun

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
QUICK = "--set calibration.evaluations=400 --set models.regional.tuning=code"
"""Runs the recommended set without TensorFlow."""
FILE_HEAD = re.compile(r"# (add to )?([\w./-]+\.(?:toml|csv|py))\b")


def parsed(text):
    return MarkdownIt().enable("table").parse(text)


def inline(text, kind):
    return [child for token in parsed(text) for child in token.children or () if child.type == kind]


def fixture_name(page):
    """docs/reference/run-folder.md has `reference_run_folder_page`."""
    return re.sub(r"\W", "_", page.relative_to(ROOT).as_posix().removeprefix("docs/").lower()[:-3]) + "_page"


class Reader:
    def __init__(self, page, cli):
        self.text, self.cli = page.read_text(encoding="utf-8"), cli
        self.said = ""
        """What the last command or Python block printed."""
        self.names = {"__name__": "__main__"}
        self.programs = {"hydrofw": self.hydrofw, "cp": shutil.copy, "mkdir": _mkdir, "python": _python}
        self.options, self.hooks = {}, []

    def add_options(self, command, options):
        """Adds options to each line that starts with `command`. The page's own options come later, and so win."""
        self.options[command] = options

    def replace(self, old, new):
        """Follows the page as if it said `new` for `old`."""
        assert old in self.text, f"the page no longer says {old!r}"
        self.text = self.text.replace(old, str(new))

    def before(self, words, action):
        """Calls `action()` ahead of the first shell line or other block that holds `words`."""
        self.hooks.append(("before", words, action))

    def after(self, words, action):
        self.hooks.append(("after", words, action))

    def follow(self):
        for block in (token for token in parsed(self.text) if token.type in ("fence", "code_block")):
            shell = block.info in ("sh", "bat")
            for step in block.content.replace("\\\n", "").splitlines() if shell else [block.content]:
                self._call_hooks("before", step)
                self.type(step) if shell else self._read(block.info, step)
                self._call_hooks("after", step)
        assert not self.hooks, f"no step holds {[words for _, words, _ in self.hooks]}"
        for file in re.findall(r"\b[Oo]pen\s+`?([\w./-]+\.(?:html|csv|png|svg|toml|md|nc))\b", self.text):
            assert Path(file).is_file(), f"the page says to open {file}, which its commands do not write"

    def type(self, line):
        """Runs one shell line."""
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if not line or unrun.checked(line):
            return
        program, *words = shlex.split(line)
        assert program in self.programs, f"{line}: give the reader this program, or list the line in unrun.py"
        for command, options in self.options.items():
            if line.startswith(command):
                words[1:1] = shlex.split(options)
        if words[-2:-1] == [">"]:
            self.programs[program](*words[:-2])
            Path(words[-1]).write_text(self.said, encoding="utf-8")
        else:
            self.programs[program](*words)

    def hydrofw(self, *words):
        status, self.said = self.cli(*words)
        assert status == 0, f"hydrofw {shlex.join(map(str, words))}: {self.said}"

    def _read(self, language, code):
        assert language in ("toml", "python", "diff", "csv", "text", ""), f"the reader knows no {language} block"
        if language == "toml":
            fragments.check(code)
        if head := FILE_HEAD.match(code):
            appended, file = head[1], Path(head[2])
            _mkdir(file.parent)
            file.write_text(f"{file.read_text(encoding='utf-8')}\n{code}" if appended else code, encoding="utf-8")
        elif language == "diff":
            _patch(code)
        elif language == "python" and not unrun.checked(code):
            self._execute(code)
        else:
            assert not re.search(r"^(\$ )?(hydrofw|python|pip|make) ", code, re.M), f"mark this block as sh: {code}"

    def _execute(self, code):
        (script := Path("block.py").resolve()).write_text(code, encoding="utf-8")  # numba reads a kernel's source
        with redirect_stdout(StringIO()) as printed:
            exec(compile(code, script, "exec"), self.names)
        self.said = printed.getvalue()

    def _call_hooks(self, when, step):
        for hook in [hook for hook in self.hooks if hook[0] == when and hook[1] in step]:
            self.hooks.remove(hook)
            hook[2]()


def _mkdir(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)


def _python(*words):
    subprocess.run([sys.executable, *words], check=True)


def _patch(diff):
    """Hunks are parted by `@@` lines and placed by their text, which must occur once."""
    head, _, body = diff.partition("\n")
    file = Path(head.removeprefix("--- "))
    source = file.read_text(encoding="utf-8")
    for hunk in re.split(r"^@@.*\n", body, flags=re.M):
        old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] != other) for other in "+-")
        assert source.count(old) == 1, f"{file} does not hold these lines once: {old}"
        source = source.replace(old, new)
    file.write_text(source, encoding="utf-8")
