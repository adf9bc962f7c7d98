"""Where a call may write: the projects that it works in, and the paths that it names."""

import glob
import itertools
import os

from ledger_gate.base.projects import Project, is_within, real_entry
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.effects.analysis import analysis_of
from ledger_gate.effects.model import Command
from ledger_gate.effects.places import has_wildcard
from ledger_gate.effects.reach import Reach, reach_of
from ledger_gate.effects.shell import marks
from ledger_gate.effects.summary import summary_of
from ledger_gate.workspace import scope, surroundings

_MOST_MATCHES, _MOST_ARGUMENTS = 2000, 100


def session_roots(event: Event, context: Context) -> list[str]:
    """The folder that a session started in counts as a project even if nothing marks it as one."""
    folder = context.session_folder
    if not os.path.isabs(folder) or "\0" in folder:
        return []
    project = context.repos.project(folder)
    return _outermost(_folders_of(project) if project else [os.path.realpath(folder)])


def roots_of(event: Event, context: Context) -> list[str]:
    summary, roots = context.once(summary_of), session_roots(event, context)
    places, run_in = [event.cwd, *summary.written, *summary.deleted], []
    if summary.writes_unnamed:
        commands = [effect.command for effect in context.once(analysis_of).effects]
        run_in = [each.cwd for each in commands if not each.remote]
        places += run_in
        if not roots:  # as in a home folder, from where a project's script is run
            places += [os.path.join(each.cwd, each.folder) for each in commands]
        places += [
            os.path.join(each.cwd, folder)
            for each in commands
            for folder in each.values("-C", "--directory", "--work-tree", "--prefix")
        ]
        places += _worktrees(commands, "remove", "move")
    for place in dict.fromkeys(map(os.path.normpath, places)):
        is_covered = any(is_within(place, root) for root in roots)
        # A file that is named in another project is saved alone.
        is_wanted = place == event.cwd or (summary.writes_unnamed and not is_covered)
        if is_wanted and (project := context.repos.project(place)):
            roots += _folders_of(project)
    for folder in dict.fromkeys(filter(os.path.isdir, filter(os.path.isabs, run_in))):
        folder = os.path.realpath(folder)
        # A folder above a project is likely to hold many more.
        is_apart = not any(is_within(root, folder) or is_within(folder, root) for root in roots)
        if is_apart and not context.repos.project(folder) and scope.may_hold_on_a_guess(folder):
            roots.append(folder)
    return _outermost(roots)


def files_given(context: Context, roots: list[str]) -> list[str]:
    """Files elsewhere among the arguments of a program that may write anything."""
    if not context.once(summary_of).writes_unnamed:
        return []
    given = dict.fromkeys(
        os.path.join(effect.command.cwd, word.partition("=")[2] if word.startswith("-") else word)
        for effect in context.once(analysis_of).effects[:_MOST_ARGUMENTS]
        if effect.kind == "run" and not effect.command.remote
        for word in effect.command.arguments[:_MOST_ARGUMENTS]
    )
    return surroundings.files_elsewhere(list(filter(os.path.isabs, given)), roots)


def named_paths(event: Event, context: Context) -> list[str]:
    summary, effects = context.once(summary_of), context.once(analysis_of).effects
    paths = [*summary.written, *summary.deleted]
    if summary.writes_unnamed:  # a summary leaves out names that it must not record
        for effect in effects[:_MOST_MATCHES]:
            path = effect.path
            is_usable = os.path.isabs(path) and marks.is_known(path) and "\0" not in path
            if effect.kind in ("write", "delete") and is_usable and not effect.command.remote:
                paths.append((real_entry if effect.kind == "delete" else os.path.realpath)(path))
        paths += map(real_entry, _worktrees([effect.command for effect in effects], "add", "move"))
    named: list[str] = []
    for path in dict.fromkeys(paths):
        if has_wildcard(path) and not os.path.lexists(path):
            matches = glob.iglob(path, recursive=True, include_hidden=True)
            named += (real_entry(each) for each in itertools.islice(matches, _MOST_MATCHES))
        # Folders that the call has to make on the way are its work too.
        while not os.path.lexists(os.path.dirname(path) or os.sep):
            path = os.path.dirname(path)
        named.append(path)
    return [path for path in dict.fromkeys(named) if os.path.isabs(path) and scope.may_hold(path)]


def writes_git(context: Context) -> bool:
    return any(
        effect.command.program == "git" and reach_of(effect) > Reach.READS
        for effect in context.once(analysis_of).effects
    )


def runs_undo(event: Event, context: Context) -> bool:
    return any(
        "ledger-gate" in (effect.command.program, effect.command.family)
        and "undo" in effect.command.arguments
        for effect in context.once(analysis_of).effects
    )


def _worktrees(commands: list[Command], *verbs: str) -> list[str]:
    return [
        os.path.join(each.cwd, folder)
        for each in commands
        if each.family == "git" and each.operands[:2] in [["worktree", verb] for verb in verbs]
        for folder in each.operands[2 : 3 + (each.operands[1] == "move")]
        if marks.is_known(folder) and "\0" not in folder
    ]


def _folders_of(project: Project) -> list[str]:
    """A worktree's or a submodule's branches and stashes are kept elsewhere."""
    if project.git_dir is None or is_within(project.git_dir, project.root):
        return [project.root]
    main = f"{project.repo}/.git"
    return [project.root, main if os.path.isdir(main) else project.repo]


def _outermost(roots: list[str]) -> list[str]:
    held = [root for root in dict.fromkeys(roots) if scope.may_hold(root)]
    return [r for r in held if not any(_lies_in(r, other) for other in held)]


def _lies_in(root: str, other: str) -> bool:
    return (
        root != other and is_within(root, other) and not scope.is_in_dependency(root[len(other) :])
    )
