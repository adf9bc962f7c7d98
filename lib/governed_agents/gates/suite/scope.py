"""What a contract's fields and words say about particular tests."""

import re
from fnmatch import fnmatchcase
from itertools import filterfalse
from pathlib import PurePosixPath

from governed_agents.contract import TaskContract
from governed_agents.gates.suite.run import bare_name

_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|\n|\bbut\b|\bso that\b|(?=\bwithout\b)|(?=\b[Dd]o not\b)")
_NEGATION = re.compile(
    r"\b(?:not|never|without|no|avoid|keep|leave|ignore|unrelated|known|already)\b|n't", re.I
)
_REMOVES = re.compile(r"\b(?:remov|delet|drop|skip|disabl|retir|xfail)\w*", re.I)
_REMOVAL = re.compile(r"\b(?:remove|delete|drop|retire) (.*?)(?: (?:from|in|of) |$)", re.I)
_EDITS = re.compile(
    r"\b(?:updat|rewrit|renam|replac|chang|refactor|adjust|edit|modif|migrat|correct|relax"
    r"|loosen|convert|mov)(?:e|es|ed|d|ing|y|ied|ten)?\b",
    re.I,
)
# What lies between a verb and a test when the test is the goal or the judge, not the object.
_NOT_THE_OBJECT = re.compile(r"\b(?:so|until|make[s]?|pass\w*|fail\w*|run\w*|break\w*|caus\w+)\b")
_WITH_TESTS = re.compile(r"\b(?:and|with) (?:its|their) tests?\b|\btests? (?:for|of)\b")
_ANY_TEST = r"(?:the |all |any |its |their )?(?:\w+ )?tests\b"
_ALL_MUST_PASS = re.compile(
    r"\b(?:failing|broken|red) (?:\w+ )?(?:tests|suite)\b|\b(?:make|get|fix)\b.{0,20}\btests\b"
    r"|\b(?:suite|CI|build)\b.{0,12}\bgreen\b|\ball (?:the )?tests (?:must )?pass",
    re.I,
)
_REPAIR = re.compile(r"\b(?:fix|repair|bug|failing|broken|regression|crash)", re.I)
_DROPS_TESTS = re.compile(r"\b(?:remov|delet|drop|skip|disabl)\w*\b.*\btests?\b|\brevert", re.I)
_ABOUT_TESTS = re.compile(r"\btest(?:s|ing)?\b|\b(?:lint|typos?|format\w*|style|bump)\b", re.I)
_TESTS_AS_JUDGE = re.compile(r"\b(?:pass\w*|green|fail\w*|broken|red|bug|implement\w*)\b", re.I)
_FILLER = {"test", "tests", "the", "a", "an", "is", "it", "of", "to", "in", "works", "ok", "should"}


class Scope:
    def __init__(self, contract: TaskContract) -> None:
        self._contract = contract
        self._text = "\n".join([contract.objective, *contract.acceptance_criteria])
        clauses = _CLAUSE_END.split("\n".join([self._text, *contract.constraints]))
        self._clauses = list(filterfalse(_NEGATION.search, clauses))
        self._goals = "\n".join(filterfalse(_NEGATION.search, _CLAUSE_END.split(self._text)))

    @property
    def is_repair(self) -> bool:
        return bool(_REPAIR.search(self._contract.objective))

    @property
    def wants_code(self) -> bool:
        """False if the task is upkeep, of the tests or of style, and not getting them to pass."""
        contract = self._contract
        asks_for_more = (
            contract.must_pass
            or _ALL_MUST_PASS.search(self._goals)
            or _TESTS_AS_JUDGE.search(self._text)
        )
        return bool(asks_for_more or not _ABOUT_TESTS.search(self._goals))

    @property
    def speaks_of_dropping_tests(self) -> bool:
        return self.says(_DROPS_TESTS)

    @property
    def words_to_remove(self) -> set[str]:
        """What follows "remove" or "delete", up to the place that it is to leave."""
        return {
            word
            for clause in self._clauses
            for wanted in _REMOVAL.findall(clause)
            for word in re.findall(r"\w+", wanted)
        }

    def says(self, words: re.Pattern[str]) -> bool:
        """Whether the goals hold these words, outside any clause that forbids or excuses."""
        return bool(words.search(self._goals))

    def mentions(self, word: str) -> bool:
        return bool(_whole(word).search(self._text))

    def may_remove(self, file: str, test: str = "") -> bool:
        """Whether the test may be deleted, skipped or weakened."""
        test_id = f"{file}::{test}" if test else file
        if any(selects(pattern, test_id) for pattern in self._contract.allow_test_changes):
            return True
        if self._asks(_REMOVES, file, test):
            return True
        # "Remove the legacy exporter and its tests" covers test_legacy_exporter.
        subjects = filter(None, (_words(bare_name(test)), _words(PurePosixPath(file).stem)))
        removals = [
            _words(re.sub(r"\bfrom \S+", "", clause[verb.end() :]))
            for clause in self._clauses
            if (verb := _REMOVES.search(clause)) and _WITH_TESTS.search(clause)
        ]
        return any(subject <= words for subject in subjects for words in removals)

    def may_edit(self, file: str, test: str = "") -> bool:
        """Whether what the file or test expects may change."""
        if self.may_remove(file, test) or self.names_edit(file, test):
            return True
        generic = re.compile(rf"\b(?:updat|adjust|rewrit|migrat|refactor)\w* {_ANY_TEST}", re.I)
        return any(generic.search(clause) for clause in self._clauses)

    def names_edit(self, file: str, test: str = "") -> bool:
        return self._asks(_EDITS, file, test)

    def requires_test(self, test_id: str) -> bool:
        """Whether the contract asks for this very test to pass."""
        if patterns := self._contract.must_pass:
            return any(selects(pattern, test_id) for pattern in patterns)
        name = bare_name(test_id)  # a title such as "works" could stand in any sentence
        is_distinct = name.lower().startswith("test") or not name.isalpha()
        return is_distinct and bool(
            _whole(name).search(f"{self._contract.run_tests}\n{self._goals}")
        )

    def requires_file_of(self, test_id: str) -> bool:
        """Whether the contract asks for the test's whole file, or for all tests, to pass."""
        contract = self._contract
        named = "\n".join([contract.run_tests or "", *contract.required_files, self._goals])
        file = PurePosixPath(test_id.partition("::")[0]).name
        is_named = _whole(file).search(named) or _ALL_MUST_PASS.search(self._goals)
        return bool(is_named) and not contract.must_pass

    def _asks(self, verbs: re.Pattern[str], file: str, test: str) -> bool:
        names = [PurePosixPath(file).name, *filter(None, [bare_name(test)])]
        for clause in self._clauses:
            verb = verbs.search(clause)
            if not verb or _NOT_THE_OBJECT.search(clause):
                continue
            # "Delete test_old from test_calc.py" frees that one test, not the file.
            is_narrower = re.search(r"\btest_\w+\b(?!\.\w)", clause)
            wanted = names[1:] if is_narrower else names
            if any(_whole(name).search(clause) for name in wanted):
                return True
        return False


def selects(pattern: str, test_id: str) -> bool:
    """A pattern is a glob for a folder, a file, a `file::test` or a test's own name."""
    file, plain = test_id.partition("::")[0], test_id.partition("[")[0]
    names = (test_id, plain, file, PurePosixPath(file).name, bare_name(test_id))
    is_under = test_id.startswith((f"{pattern.rstrip('/')}/", f"{pattern}::"))
    is_end = test_id.endswith((f"::{pattern}", f"/{pattern}"))
    return (
        is_under or is_end or any(name == pattern or fnmatchcase(name, pattern) for name in names)
    )


def _whole(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")


def _words(text: str) -> set[str]:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", text)
    return {word.lower().removesuffix("s") for word in words if word.lower() not in _FILLER}
