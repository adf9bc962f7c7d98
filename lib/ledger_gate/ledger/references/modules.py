"""Finds the file or folder that an import names, as each language's tools would."""

import posixpath
import re
import sys
import tomllib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ledger_gate.base.errors import UserError
from ledger_gate.clients import jsonc
from ledger_gate.ledger.references.codebase import Codebase
from ledger_gate.ledger.references.values import ANYTHING, Foreign, Module, Values

_SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
_COMPILED = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_BUILD_FOLDER = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|types)/)?")
_RUST_ROOTS = ("lib.rs", "main.rs")
_CRATE_FOLDERS = ("tests", "examples", "benches", "bin")  # each file in these is a crate


class Modules:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._found: dict[tuple[str, str, str], Values] = {}
        self._settings: dict[str, dict[str, Any]] = {}

    def find(self, language: str, importer: str, name: str) -> Values:
        if language == "rust":
            return self._rust(importer, name)
        folder = posixpath.dirname(importer)
        if (key := (language, folder, name)) not in self._found:
            find = {"python": self._python, "script": self._script, "go": self._go}[language]
            self._found[key] = find(folder, name)
        return self._found[key]

    def child(self, module: Module, name: str) -> Values:
        if module.language == "rust":
            return self._rust(module.path, name) if name == "super" else []
        folder = module.path.removesuffix("__init__.py").rstrip("/")
        return self._python_at(posixpath.join(folder, name)) if module.language == "python" else []

    def _python(self, folder: str, name: str) -> Values:
        relative = name.lstrip(".").replace(".", "/")
        if dots := len(name) - len(name.lstrip(".")):
            return self._python_at(_joined(folder, "../" * (dots - 1) + relative))
        top = name.partition(".")[0]
        homes = self._codebase.by_name.get(f"{top}.py", []) + self._folders_by_name.get(top, [])
        roots = sorted({posixpath.dirname(home) for home in homes})
        is_standard = top in sys.stdlib_module_names
        # A folder inside a package is not on the import path.
        usable = [root for root in roots if not root or not self._is_package(root)]
        usable.sort(key=lambda root: (-_nearness(root, folder), len(root)))
        found = [
            module
            for root in usable
            if not is_standard or root in ("", "src", folder)
            for module in self._python_at(posixpath.join(root, relative))
        ]
        files = [one for one in found if isinstance(one, Module) and one.path in self._paths]
        if is_standard and not files:
            return [Foreign(name)]
        packages = [one for one in found if isinstance(one, Module) and self._is_package(one.path)]
        nearest = [one for one in found if one in files or one in packages]
        return [next(iter(nearest or found), ANYTHING if usable else Foreign(name))]

    def _is_package(self, folder: str) -> bool:
        return self._codebase.exists(f"{folder}/__init__.py")  # an empty file is not indexed

    def _python_at(self, stem: str) -> Values:
        for path in (posixpath.join(stem, "__init__.py"), f"{stem}.py", f"{stem}.pyi"):
            if path in self._paths:
                return [Module("python", path)]
        return [Module("python", stem)] if stem in self._codebase.folders else []

    def _script(self, folder: str, name: str) -> Values:
        if name.startswith("."):
            return self._script_at(_joined(folder, name))
        for stem in [*self._aliased(folder, name), *self._in_workspace(name)]:
            if found := self._script_at(stem):
                return found
        if name.startswith(("@/", "~/", "#", "$")):  # an alias that a bundler's settings define
            tail = name.partition("/")[2]
            places = (
                _joined(up, f"{src}{tail}") for up in _upwards(folder) for src in ("src/", "")
            )
            return next(filter(None, map(self._script_at, places)), [ANYTHING])
        is_here = name.partition("/")[0] in self._folders_by_name and "/" in name
        return [ANYTHING if is_here else Foreign(name)]

    def _script_at(self, stem: str) -> Values:
        bare = _COMPILED.sub("", stem)
        stems = (bare, posixpath.join(stem, "index"))
        for path in (stem, *(one + ending for one in stems for ending in _SCRIPT_ENDINGS)):
            if path in self._paths:
                return [Module("script", path)]
        main = _joined(stem, str(self._json(posixpath.join(stem, "package.json")).get("main", ".")))
        return self._script_at(main) if len(main) > len(stem) else []

    def _aliased(self, folder: str, name: str) -> list[str]:
        """By `paths` and `baseUrl` of the nearest settings, and of those that they extend."""
        names = ("tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json")
        files = [_joined(up, one) for up in _upwards(folder) for one in names]
        files, found = [file for file in files if file in self._paths], []
        for file in files:
            settings, home = self._json(file), posixpath.dirname(file)
            with suppress(AttributeError, TypeError):  # settings of another shape
                if (extended := _joined(home, str(settings.get("extends")))) not in files:
                    files += [extended] if extended in self._paths else []
                options = settings.get("compilerOptions", {})
                base = _joined(home, options.get("baseUrl", "."))
                for pattern, targets in options.get("paths", {}).items():
                    if match := re.fullmatch(re.escape(pattern).replace(r"\*", "(.*)"), name):
                        star = "".join(match.groups())
                        found += [_joined(base, one.replace("*", star)) for one in targets]
                found += [_joined(base, name)] if "baseUrl" in options else []
        return found

    def _in_workspace(self, name: str) -> list[str]:
        package = "/".join(name.split("/")[: 2 if name.startswith("@") else 1])
        if (folder := self._packages.get(package)) is None:
            return []
        inner, manifest = name[len(package) + 1 :], self._json(_joined(folder, "package.json"))
        entry = manifest.get("exports")
        if isinstance(entry, dict):
            entry = entry.get(f"./{inner}" if inner else ".", None if inner else entry)
        while isinstance(entry, dict):
            entry = entry.get("import") or next(iter(entry.values()), None)
        entry = str(entry or inner or manifest.get("main") or "index")
        source = _BUILD_FOLDER.sub("src/", entry)
        return [_joined(folder, one) for one in (source, f"src/{inner}", entry, inner)]

    def _go(self, _folder: str, name: str) -> Values:
        for module, folder in self._go_modules:
            if f"{name}/".startswith(f"{module}/"):
                return [Module("go", _joined(folder, name[len(module) + 1 :]))]
        tails = [name.split("/", cut)[-1] for cut in range(1, name.count("/") + 1)]
        tails = [f"vendor/{name}", *([] if self._go_modules else tails)]
        found = [Module("go", tail) for tail in tails if tail in self._codebase.folders]
        return [found[0] if found else Foreign(name)]

    def _rust(self, importer: str, name: str) -> Values:
        """`name` is `self`, `super`, `crate`, or a module that the file declares."""
        folder, file = posixpath.split(importer)
        is_root = file in _RUST_ROOTS or posixpath.basename(folder) in _CRATE_FOLDERS
        own = folder if is_root or file == "mod.rs" else importer.removesuffix(".rs")
        if name == "self" or (name == "crate" and is_root):
            places = [importer]
        elif name == "crate":
            places = [_joined(up, root) for up in _upwards(folder) for root in _RUST_ROOTS]
        elif name == "super":
            up = posixpath.dirname(own)
            places = [f"{up}.rs", *(_joined(up, one) for one in ("mod.rs", *_RUST_ROOTS))]
        else:
            places = [_joined(own, f"{name}.rs"), _joined(own, f"{name}/mod.rs")]
        found = next((path for path in places if path in self._paths), None)
        return [Module("rust", found)] if found else []

    @cached_property
    def crates(self) -> dict[str, Module]:
        found = {}
        for path in self._codebase.by_name.get("Cargo.toml", []):
            with suppress(tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError):
                manifest = tomllib.loads(self._codebase.text(path))
                library = manifest["package"] | manifest.get("lib", {})
                root = _joined(posixpath.dirname(path), library.get("path", "src/lib.rs"))
                found[library["name"].replace("-", "_")] = Module("rust", root)
        return found

    @property
    def _paths(self) -> set[str]:
        return self._codebase.paths

    @cached_property
    def _folders_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for folder in self._codebase.folders:
            found.setdefault(posixpath.basename(folder), []).append(folder)
        return found

    @cached_property
    def _packages(self) -> dict[str, str]:
        manifests = sorted(self._codebase.by_name.get("package.json", []), key=len, reverse=True)
        return {str(self._json(path).get("name")): posixpath.dirname(path) for path in manifests}

    @cached_property
    def _go_modules(self) -> list[tuple[str, str]]:
        found = [
            (match[1], posixpath.dirname(path))
            for path in self._codebase.by_name.get("go.mod", [])
            if (match := re.search(r'^module\s+"?([^\s"]+)', self._codebase.text(path), re.M))
        ]
        return sorted(found, reverse=True)

    def _json(self, path: str) -> dict[str, Any]:
        """With the comments and trailing commas that TypeScript allows."""
        if path not in self._settings:
            self._settings[path] = {}
            with suppress(UserError):
                self._settings[path] = jsonc.parse(self._codebase.text(path).encode(), Path(path))
        return self._settings[path]


def _joined(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def _upwards(folder: str) -> list[str]:
    pieces = folder.split("/") if folder else []
    return ["/".join(pieces[:count]) for count in range(len(pieces), -1, -1)]


def _nearness(root: str, folder: str) -> int:
    """A root counts for the files beneath it, and `src` also for those beside it."""
    home = root.removesuffix("src").rstrip("/")
    return len(home) if home in _upwards(folder) else -1
