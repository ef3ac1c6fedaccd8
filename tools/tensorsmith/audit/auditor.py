"""Takes a channel's packages through every check, and unpacks each only once."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path

from rattler import RepoDataRecord

from tensorsmith import console
from tensorsmith.audit import index
from tensorsmith.audit.environment import Environment, Store
from tensorsmith.audit.findings import Damaged, Finding, some_of
from tensorsmith.audit.leaks import Leaks
from tensorsmith.audit.linking import Linking
from tensorsmith.audit.package import Listing, Unpacked
from tensorsmith.channel.records import Record
from tensorsmith.errors import Refused
from tensorsmith.project import cache_dir
from tensorsmith.toolchain import conda_forge

# The packages that hold the libraries which an extension loads into.
CUDA_HOST, HOST = "libtensorflow-cuda", "libtensorflow"

Solution = list[RepoDataRecord]


@dataclass(frozen=True)
class Report:
    packages: list[str]
    findings: list[Finding]


def audit_channel(root: Path, patterns: Sequence[str] = ()) -> Report:
    """Audits the packages that the patterns match, or else the whole channel."""
    records, findings = index.read_indexes(root)
    if findings:
        return Report([], findings)
    findings += (f for f in index.unlisted_files(root, records) if _matches(f.package, patterns))
    chosen = [record for record in records if _matches(record.stem, patterns)]
    stems = [record.stem for record in chosen]
    for pattern in patterns:
        if not any(_matches(stem, [pattern]) for stem in (*stems, *(f.package for f in findings))):
            names = some_of(sorted({record.name for record in records}), shown=30)
            raise Refused(f"no package in {root} matches {pattern!r}", f"It holds: {names}")
    if not patterns:
        findings += index.check_wheels(root)
    with closing(Store(cache_dir(), [root])) as store:  # /tmp is often too small
        findings += _Auditor(root, records, store).findings(chosen)
    return Report(stems, sorted(set(findings)))


class _Auditor:
    def __init__(self, root: Path, records: Sequence[Record], store: Store) -> None:
        self._root = root
        self._records = records
        self._store = store
        self._gateway = conda_forge.new_gateway()

    def findings(self, chosen: Sequence[Record]) -> Iterator[Finding]:
        work: list[tuple[Record, Solution]] = []
        for record in chosen:
            yield from index.check_file(self._root, record)
            if not (self._root / record.path).is_file():
                continue
            solutions: list[Solution] = []
            try:
                listing = Listing.read(self._root / record.path)
                yield from index.check_record(record, listing)
                if listing.sizes:
                    solutions = self._solutions(record)
            except Damaged as error:
                yield Finding(record.stem, "index", record.path, f"is damaged: {error}")
                continue
            except conda_forge.Unsolvable as error:
                reason = error.cause.partition("\n")[2]
                detail = f"cannot be installed: {' '.join(reason.split())}"
                yield Finding(record.stem, "depends", "", detail)
            work += ((record, solution) for solution in solutions or [[]])
        yield from self._unpack_and_check(work)
        yield from self._overlaps_between(set(chosen))

    def _solutions(self, record: Record) -> list[Solution]:
        """The environments to check it in: for an extension, one for each TensorFlow it admits."""
        try:  # a CPU build's dependencies are far smaller
            first = self._solve([record], has_driver=False)
        except conda_forge.Unsolvable:
            first = self._solve([record])
        solutions = [first]
        host = next((r for r in first if _is_host(r.name.normalized, r.depends)), None)
        # The parts of one build of TensorFlow admit only each other.
        if host and record.build != str(host.build):
            for other in self._records:
                is_like = _is_host(other.name, other.depends) and other.version == str(host.version)
                if is_like and other.file_name != host.file_name:
                    with suppress(conda_forge.Unsolvable):
                        solutions.append(self._solve([record, other]))
        return solutions

    def _solve(self, records: Sequence[Record], has_driver: bool = True) -> Solution:
        machine = conda_forge.ANY_MACHINE if has_driver else conda_forge.NO_DRIVER
        return conda_forge.solve([r.spec for r in records], [self._root], machine, self._gateway)

    def _unpack_and_check(self, work: list[tuple[Record, Solution]]) -> Iterator[Finding]:
        # What shares the largest package comes together, so one TensorFlow is on disk at a time.
        steps = [
            (self._local_files(record, solution), record, solution) for record, solution in work
        ]
        steps.sort(key=lambda step: step[0])
        last_use = {file: n for n, (files, _, _) in enumerate(steps) for _, file in files}
        scanned = set()
        for position, (_, record, solution) in enumerate(steps):
            console.note(f"[{position + 1}/{len(steps)}] {record.stem}")
            self._store.keep_only([file for file, last in last_use.items() if last >= position])
            file = self._root / record.path
            try:
                listing, package = Listing.read(file), self._store.unpack(file)
            except Damaged as error:
                yield Finding(record.stem, "index", record.path, f"is damaged: {error}")
                continue
            if record not in scanned:
                scanned.add(record)
                yield from index.check_contents(package, listing)
                yield from Leaks(package, listing).findings()
            try:
                if solution:
                    yield from _check_in(
                        self._store.environment(solution), package, listing, record
                    )
            except Damaged as error:
                yield Finding(record.stem, "depends", "", f"cannot be checked, as {error}")

    def _local_files(self, record: Record, solution: Solution) -> list[tuple[int, Path]]:
        """What it needs unpacked, with sizes, the largest first."""
        sizes = {self._root / record.path: record.fields["size"]}
        sizes |= {file: r.size or 0 for r in solution if (file := self._store.local_file(r))}
        return sorted(((size, file) for file, size in sizes.items()), reverse=True)

    def _overlaps_between(self, chosen: Collection[Record]) -> Iterator[Finding]:
        """Those of the channel's own packages, whether or not one needs the other."""
        owners: dict[str, list[Record]] = defaultdict(list)
        for record in self._records:
            with suppress(Damaged):
                for path in Listing.read(self._root / record.path).claims:
                    owners[path].append(record)
        shared: dict[tuple[Record, Record], list[str]] = defaultdict(list)
        for path, records in owners.items():
            if len({record.name for record in records}) > 1:
                for one, other in combinations(records, 2):
                    if one.name != other.name and (one in chosen or other in chosen):
                        shared[(one, other) if one in chosen else (other, one)].append(path)
        for (one, other), paths in shared.items():
            with suppress(conda_forge.Unsolvable):
                self._solve([one, other])
                yield _overlap(one.stem, other.stem, paths)


def _check_in(
    environment: Environment, package: Unpacked, listing: Listing, record: Record
) -> Iterator[Finding]:
    linking = Linking(package, environment, listing.placeholders)
    yield from linking.libraries()
    yield from linking.run_paths()
    yield from linking.symlinks()
    yield from linking.glibc(record.depends)
    yield from linking.stacks()
    host = next(
        filter(None, map(environment.packages.get, (CUDA_HOST, HOST, "tensorflow-base"))), None
    )
    beside = f" (beside {host.stem})" if host and host is not package else ""
    yield from (replace(f, detail=f.detail + beside) for f in linking.symbols())
    for other in environment.packages.values():
        if other is not package and (paths := package.claims & other.claims):
            yield _overlap(package.stem, other.stem, paths)


def _is_host(name: str, depends: Sequence[str]) -> bool:
    """A CUDA build's libtensorflow is empty, and only leads to the package with the files."""
    return name == CUDA_HOST or (name == HOST and not any(CUDA_HOST in spec for spec in depends))


def _overlap(package: str, other: str, paths: Collection[str]) -> Finding:
    return Finding(package, "overlap", "", f"shares files with {other}: {some_of(sorted(paths))}")


def _matches(stem: str, patterns: Sequence[str]) -> bool:
    names = (stem.lower(), stem.lower().rsplit("-", 2)[0])
    return not patterns or any(fnmatchcase(n, p.lower()) for n in names for p in patterns)
