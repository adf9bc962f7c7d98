"""The files that a task names, and what their names say about it."""

# ruff: noqa: SIM905 (the formatter would give each word of a list a line)
import re
from itertools import filterfalse

_MOST_FILES = 200
_LONGEST_PATH = 300
_MAY_HOLD_A_PATH = re.compile(r"\.[A-Za-z]|file|READ|CHAN|LICE|CODE")
_FRAME = re.compile(r'^[ \t].*(?::|", line |:line )\d.*', re.MULTILINE)
_IN_A_LIBRARY = re.compile("(node_modules|site-packages|dist-packages)/")
_SEPARATORS = str.maketrans(dict.fromkeys("\"'`()[]{}<>,;=|“”‘’", " ") | {"\\": "/"})  # noqa: RUF001
_EXTENSIONS = frozenset(
    "adoc astro bash bat c cc cfg cjs clj cmake conf cpp crt cs cshtml csproj css csv cxx dart ddl "
    "ejs env erb erl ex exs feature fs go gradle graphql groovy h hbs hcl hpp hs htm html ini "
    "ipynb j2 java jinja jl js json jsonc jsonl jsx kt kts less lock lua md mdx mjs mm mod nix pem "
    "php pl plist png prisma properties proto ps1 psql py pyi r razor rb rs rst sass scala scss sh "
    "sln snap sol sql storyboard styl svelte svg swift tex tf tfvars toml ts tsv tsx twig txt vb "
    "vue xaml xib xml yaml yml zig zsh".split()
)
_BARE_NAMES = frozenset(
    "Dockerfile Makefile Gemfile Jenkinsfile Procfile Rakefile README CHANGELOG LICENSE CODEOWNERS "
    ".env .gitignore .dockerignore .npmrc .eslintrc .prettierrc .editorconfig .htaccess".split()
)
_PRODUCTS = frozenset(
    f"{name}.js"
    for name in "node next nuxt vue react three d3 chart express nest ember alpine moment".split()
)
_SIGNS = (
    ("sql", 4, ("sql", "psql", "ddl", "prisma")),
    ("ui", 4, ("css", "scss", "sass", "less", "styl", "xaml", "xib", "storyboard")),
    ("ui", 1, ("tsx", "jsx", "vue", "svelte", "html", "astro", "svg", "razor", "erb")),
    ("docs", 4, ("md", "mdx", "rst", "adoc")),
    ("security", 2, ("pem", "crt")),
    ("test", 4, ("feature", "snap")),
)
_FOLDER_SIGNS = {
    "tests": "test",
    "test": "test",
    "__tests__": "test",
    "spec": "test",
    "e2e": "test",
    "docs": "docs",
    "migrations": "sql",
}
_TEST_ENDINGS = ("_test", ".test", "_spec", ".spec", ".cy", "Test", "Tests")


def files_in(text: str) -> list[str]:
    """Each path once, in order of appearance, but for those of installed libraries."""
    pieces = filter(_MAY_HOLD_A_PATH.search, dict.fromkeys(text.split()))
    paths = dict.fromkeys(path for piece in pieces for path in paths_in(piece))
    return list(filterfalse(_IN_A_LIBRARY.search, paths))[:_MOST_FILES]


def without_frames(text: str) -> str:
    """The text less the lines of a stack trace, whose files a change need not touch."""
    return _FRAME.sub("", text)


def paths_in(piece: str) -> list[str]:
    """The paths in a run of text without spaces, less quotes and line numbers."""
    if "://" in piece:
        return []
    return [path for part in piece.translate(_SEPARATORS).split() if (path := _path(part))]


def _path(part: str) -> str | None:
    if len(part) > _LONGEST_PATH:
        return None
    drive = part[:2] if part[1:3] == ":/" else ""
    path = part[len(drive) :].partition(":")[0].partition("#")[0]
    path = drive + path.rstrip(".!?*").removeprefix("**").lstrip("@").removeprefix("./")
    name = path.rpartition("/")[2]
    if name in _BARE_NAMES or name.startswith(".env."):
        return path
    stem, _, extension = name.rpartition(".")
    is_file = stem and extension.lower() in _EXTENSIONS and path.lower() not in _PRODUCTS
    return path if is_file and path not in ("process.env", "res.json", "response.json") else None


def sign_of(path: str) -> tuple[str, int] | None:
    """The category that a file's name points to, and how strongly."""
    *folders, name = path.split("/")
    stem, _, extension = name.rpartition(".")
    if stem.startswith(("test_", "conftest")) or stem.endswith(_TEST_ENDINGS):
        return "test", 5
    for category, weight, extensions in _SIGNS:
        if extension.lower() in extensions:
            return category, weight
    return next(((_FOLDER_SIGNS[one], 3) for one in folders if one in _FOLDER_SIGNS), None)
