"""From the paths that a user gives to units of work."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from analyzer.ingest.archives import parts as archive
from analyzer.ingest.bundles import unpack_bundle
from analyzer.ingest.formats import FORMATS
from analyzer.ingest.homes import HOMES
from analyzer.ingest.problems import read_failure
from analyzer.ingest.selection import PLAIN_LOG_NAME, Files, folder_listing, selected
from analyzer.ingest.survey import BUNDLE, survey_all
from analyzer.model.errors import TokentrailError
from analyzer.model.i18n import _
from analyzer.model.names import HOME, safe_path, with_home
from analyzer.model.records import Problem
from analyzer.programs.contract.homes import Elsewhere, PathParts
from analyzer.programs.reading.source import Source, Survey
from analyzer.programs.reading.streams import DAMAGED_STREAM
from analyzer.store.archive.manifest import is_zipped_archive

Surveyor = Callable[[str, Sequence[str]], list[Survey]]
"""Surveys the files found under a path that the user gave."""

_SQLITE_SIDECARS = ("-wal", "-shm", "-journal")


@dataclass
class Inventory:
    sources: list[Source] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


class _Search:
    def __init__(self, stack: ExitStack, surveyor: Surveyor) -> None:
        self.problems: list[Problem] = []
        self.files: defaultdict[str, list[Source]] = defaultdict(list)
        self._stack, self._surveyor = stack, surveyor
        self._seen: set[str] = set()
        self._bundles = count()

    def path(self, path: Path) -> None:
        if path.is_dir():
            self._folder(path)
        elif path.is_file():
            known = len(self.problems)
            self._files(str(path.parent), [Files((), [path.name])], partial(self._surveyor, str(path)))
            for problem in self.problems[known:]:
                if problem.file == _label((path.name,)) and problem.detail:
                    raise TokentrailError(
                        _("Cannot read {file}: {cause}.").format(file=problem.file, cause=problem.detail)
                    )
        else:
            raise TokentrailError(_("There is no file or folder at {path}. Check the path.").format(path=path))

    def _folder(self, path: Path) -> None:
        # In a folder of users' homes, a label needs that folder's name to show that the next name is a user's.
        top = (path.name,) if with_home(f"{path.name}/user") == HOME else ()

        def unreadable(folder: PathParts, error: OSError) -> None:
            self._report(read_failure(error), top + folder or (path.name,))

        found = selected(folder_listing(path, unreadable), lambda parts: self._left_shut(top + parts))
        root = path.parent if top else path
        inside = (Files(top + folder, names) for folder, names in found)
        self._files(str(root), inside, partial(self._surveyor, str(path)))

    def _files(
        self, root: str, found: Iterable[Files], survey: Callable[[list[str]], list[Survey]], bundle: PathParts = ()
    ) -> None:
        """There can be tens of thousands, so their paths are plain text, and work is done once for each folder."""
        files: dict[str, tuple[PathParts, str]] = {}
        for folder, names in found:
            prefix, shown = os.path.join(root, *folder, ""), bundle + folder  # noqa: PTH118
            for name in names:
                if (path := prefix + name) in self._seen or name.endswith(_SQLITE_SIDECARS):
                    continue
                self._seen.add(path)
                if archive.is_member(name):
                    self._archive(path, (*shown, name), bundle)
                else:
                    files[path] = shown, name
        for (path, (folder, name)), seen in zip(files.items(), survey(list(files)), strict=True):
            if seen.problem:
                self._report(seen.problem, (*folder, name))
            elif seen.format == BUNDLE and is_zipped_archive(Path(path)):
                self._archive(path, (*folder, name), bundle)
            elif seen.format == BUNDLE:
                self._bundle(Path(path), (*folder, name), is_nested=bool(bundle))
            elif seen.format:
                self.files[seen.format] += _sources(path, _label_in(folder, name), seen, bool(bundle))

    def _archive(self, path: str, parts: PathParts, bundle: PathParts) -> None:
        name = archive.FORMAT.name
        self.files[name].append(Source(name, path, _label(parts), 0, in_bundle=bool(bundle)))

    def _report(self, problem: Problem, parts: PathParts) -> None:
        self.problems.append(replace(problem, file=_label(parts)))

    def _left_shut(self, parts: PathParts) -> None:
        detail = _("by its name or place it could hold keys; if it is a log, give its own path")
        self._report(Problem("not_opened", detail=detail, holds_requests=False), parts)

    def _bundle(self, path: Path, parts: PathParts, is_nested: bool) -> None:
        if is_nested:
            self._report(Problem("over_limit", detail=_("it is a zip or tar inside another; unpack it first")), parts)
            return
        # Paths break ties, as between installs of one name, so the folders have to sort alike in every run.
        scratch = self._stack.enter_context(TemporaryDirectory(prefix=f"tokentrail-{next(self._bundles):06}-"))
        try:
            unpacked = unpack_bundle(path, Path(scratch), lambda inner: self._left_shut(parts + inner))
        except (*DAMAGED_STREAM, TokentrailError) as error:
            self._report(read_failure(error), parts)
        else:
            self._files(scratch, unpacked, survey_all, parts)

    def follow_settings(self, paths: Sequence[Path]) -> None:
        """Adds the files that the settings found so far have moved elsewhere."""
        found = [file for files in self.files.values() for file in files]
        for homes in HOMES.values():
            is_own_install = any(Path(os.path.realpath(usual)) in paths for usual in homes.usual_folders())
            for moved in homes.elsewhere(found, is_own_install):
                self._elsewhere(moved)

    def _elsewhere(self, moved: Elsewhere) -> None:
        for replaced in moved.replaces:
            self.files[replaced.format].remove(replaced)
        folder = (moved.folder.name,)
        if not moved.format:
            self._files(str(moved.folder.parent), [Files(folder, moved.names)], survey_all)
            return
        for name in moved.names:
            self.files[moved.format].append(Source(moved.format, str(moved.folder / name), _label_in(folder, name), 0))


def _sources(path: str, label: str, seen: Survey, in_bundle: bool) -> list[Source]:
    """One for each slice of a long log, and otherwise one for the file."""
    first, last = seen.slices[0] if seen.slices else (None, None)
    whole = Source(seen.format, path, label, seen.size, first=first, last=last, in_bundle=in_bundle)
    if len(seen.slices) < 2:
        return [whole]
    size = seen.size // len(seen.slices)
    return [replace(whole, size=size, first=first, last=last, slice=at) for at, (first, last) in enumerate(seen.slices)]


def _label(parts: PathParts) -> str:
    """A path as reports show it, with nothing private in it."""
    return _label_in(parts[:-1], parts[-1])


def _label_in(folder: PathParts, name: str) -> str:
    return _shown_folder(folder) + name if PLAIN_LOG_NAME.fullmatch(name) else _shown("/".join((*folder, name)))


@lru_cache(maxsize=16)
def _shown_folder(folder: PathParts) -> str:
    return _shown("/".join((*folder, "")))


def _shown(path: str) -> str:
    for homes in HOMES.values():
        path = homes.public_path(path)
    return safe_path(path)


@contextmanager
def discover(paths: Sequence[Path], surveyor: Surveyor = lambda root, files: survey_all(files)) -> Iterator[Inventory]:
    """Whatever had to be unpacked is removed on leaving."""
    with ExitStack() as stack:
        search = _Search(stack, surveyor)
        real = [Path(os.path.realpath(path)) for path in paths]
        for path in real:
            search.path(path)
        search.follow_settings(real)
        # A database names its cold files, which a folder's listing finds again.
        sources: dict[tuple[str, str, str, int | None], Source] = {}
        for name, files in search.files.items():
            plan = FORMATS[name].plan
            for source in plan(files) if plan else files:
                sources.setdefault((source.format, source.path, source.part, source.slice), source)
        yield Inventory(list(sources.values()), search.problems)
