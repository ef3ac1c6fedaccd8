"""The audit's work grows no faster than the revisions, and it still finds faults in old ones."""

import shutil
from collections import Counter

import pytest
import rattler

from package_support import make_package
from revision_support import make_revisions
from support import tensorsmith
from tensorsmith.audit import environment
from tensorsmith.audit.auditor import audit_channel


@pytest.fixture
def work(monkeypatch):
    """Counts solves, the records that they are given, and unpackings."""
    counts, solve, unpack = Counter(), rattler.solve, environment.members_of_archive

    async def counted_solve(sources, specs, gateway, platforms, **options):
        found = await gateway.query(sources, platforms, specs)
        counts.update(solves=1, candidates=sum(map(len, found)))
        return await solve(sources, specs, gateway, platforms, **options)

    def counted_unpack(*arguments):
        counts.update(unpackings=1)
        return unpack(*arguments)

    monkeypatch.setattr(rattler, "solve", counted_solve)
    monkeypatch.setattr(environment, "members_of_archive", counted_unpack)
    return counts


@pytest.mark.skipif(not shutil.which("gcc"), reason="this needs gcc")
def test_each_revision_adds_the_same_work(forge, tmp_path, work):
    totals = []
    for revisions in (2, 4, 6):
        make_revisions(tmp_path / str(revisions), revisions)
        work.clear()
        assert audit_channel(tmp_path / str(revisions)).findings == []
        totals.append(work.copy())
    first, second = totals[1] - totals[0], totals[2] - totals[1]
    assert set(first) == {"solves", "candidates", "unpackings"}
    assert second["solves"] == first["solves"]
    assert second["candidates"] <= 1.1 * first["candidates"]
    assert second["unpackings"] <= 1.1 * first["unpackings"]


def test_a_withdrawal_does_not_make_it_solve_with_every_revision(lab, monkeypatch):
    for number in range(4):
        revision(lab, "base", number, {"base": ""})
        revision(lab, "a", number, {"a": ""}, depends=[f"base 1.0 base_h{number:010}_{number}"])
    tensorsmith("withdraw", "base 1.0 *_1", "--from", lab)
    asked, solve = set(), rattler.solve_with_sparse_repodata
    monkeypatch.setattr(
        rattler,
        "solve_with_sparse_repodata",
        lambda specs, sources: asked.update(specs) or solve(specs, sources),
    )
    assert audit_channel(lab).findings == []
    assert asked == {"a ==1.0 a_h0000000001_1"}


def revision(lab, name, number, files, **index):
    make_package(
        lab, name, files, build=f"{name}_h{number:010}_{number}", build_number=number, **index
    )


def test_an_extension_and_tensorflow_meet_where_either_is_the_newest(lab, library, faults):
    both = library("libtf.so", "TF_Old TF_New")
    for number, defines in enumerate(["TF_Old", "TF_Old TF_New", "TF_New"]):
        revision(lab, "libtensorflow", number, {"lib/libtf.so": library("libtf.so", defines)})
    for number, calls in enumerate(["TF_Old", "TF_New", "TF_New"]):
        op = library("op.so", "", calls, [both])
        revision(lab, "text", number, {"lib/op.so": op}, depends=["libtensorflow"])
    assert [(f.package[-1], f.detail.split()[-3:]) for f in audit_channel(lab).findings] == [
        ("0", ["TF_Old", "(beside", "libtensorflow-1.0-libtensorflow_h0000000002_2)"]),
        ("2", ["TF_New", "(beside", "libtensorflow-1.0-libtensorflow_h0000000000_0)"]),
    ]


def test_an_old_revision_that_shares_a_file_with_a_newest_one(lab, faults):
    revision(lab, "a", 0, {"x": ""})
    revision(lab, "a", 1, {"a": ""})
    revision(lab, "b", 0, {"x": ""})
    assert faults() == ["overlap: shares files with b-1.0-b_h0000000000_0: x"]
    assert faults("b") == ["overlap: shares files with a-1.0-a_h0000000000_0: x"]


@pytest.mark.parametrize("spec", ["base 1.0 base_h0000000001_1", "base 1.0 *_h0000000001_*"])
def test_a_package_is_checked_beside_the_old_revision_that_it_needs(lab, library, faults, spec):
    base = library("libbase.so", "base")
    for number in range(3):
        revision(
            lab, "base", number, {"lib/libbase.so": library("libbase.so") if number == 1 else base}
        )
    make_package(lab, "a", {"lib/a.so": library("a.so", "", "base", [base])}, depends=[spec])
    assert faults() == ["symbol: lib/a.so needs symbols that nothing defines: base"]
