"""Nothing is lost, and a folder never mixes two experiments."""

import errno
import itertools
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from optbench.errors import InputError
from optbench.results.folder import replacing, seal
from optbench.results.read import read_results
from tests.conftest import ROOT

FIXTURE = ROOT / "tests" / "results" / "format-1"


def contents(folder):
    visible = (path for path in folder.rglob("*") if path.is_file() and ".optbench" not in str(path))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in visible if path.suffix != ".json"}


def store(folder, identity, files):
    with replacing(folder, print) as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)
        seal(staging, {"versions": {"optbench": "1"}, "created": "now", "id": identity, "identity": identity})


def test_death_at_any_rename_loses_nothing(tmp_path, monkeypatch):
    old, new = {"a.csv": "old a", "models/x": "old x"}, {"a.csv": "new a", "models/y": "new y", "mine.txt": "ours"}
    real = Path.replace
    for survived in itertools.count():
        folder = tmp_path / str(survived)
        store(folder, "first", old)
        (folder / "mine.txt").write_text("the user's")
        calls = itertools.count()

        def replace(source, target, calls=calls, survived=survived):
            if next(calls) >= survived:
                raise SystemExit
            return real(source, target)

        with monkeypatch.context() as patched:
            patched.setattr(Path, "replace", replace)
            try:
                store(folder, "second", new)
                break
            except SystemExit:
                pass
        if (folder / "provenance.json").exists():
            assert contents(folder) == old | {"mine.txt": "the user's"}
        store(folder, "second", new)
        kept = {f"history/before-now-second/{name}": text for name, text in (old | {"mine.txt": "the user's"}).items()}
        assert contents(folder) == new | kept
    assert survived > 6


def test_a_changed_config_or_changed_data_keeps_the_earlier_results(run):
    table = pd.DataFrame({"x": range(40), "y": [i % 3 == 0 for i in range(40)]})
    table.to_csv("d.csv", index=False)
    first = run(dataset="d.csv")
    run(dataset="d.csv")
    assert not (first.folder / "history").exists()
    run(dataset="d.csv", optimizer="adam")
    table.assign(x=table["x"] ** 2).to_csv("d.csv", index=False)
    run(dataset="d.csv", optimizer="adam")
    earlier = [read_results(folder) for folder in (first.folder / "history").iterdir()]
    assert sorted(each.metrics["optimizer"][0] for each in earlier) == ["adam", "sgd"]
    assert all(len(list((each.folder / "models").iterdir())) == 2 for each in earlier)
    assert sorted(path.name for path in (first.folder / "models").iterdir()) == ["adam-seed0.npz", "adam-seed1.npz"]


def test_pictures_drawn_later_leave_with_the_results_that_they_show(run, cli):
    folder = run().folder
    assert cli("plot-losses", folder, "--format", "svg").status == cli("plot-paths", "trial.yaml").status == 0
    run()
    assert (folder / "loss_curves.svg").exists() and (folder / "paths.png").exists()
    (folder / "mine.png").write_text("mine")
    run(optimizer="adam")
    assert [path.name for path in folder.iterdir() if path.suffix in (".png", ".svg")] == ["mine.png"]
    (archive,) = (folder / "history").iterdir()
    assert (archive / "loss_curves.svg").exists() and (archive / "paths.png").exists()


def test_files_of_the_user_survive(run):
    folder = run().folder
    (folder / "notes.txt").write_text("mine")
    (folder / "comparison.md").write_text("edited")
    run()
    assert (folder / "notes.txt").read_text() == "mine"
    assert [path.read_text() for path in folder.glob("history/*/comparison.md")] == ["edited"]


def test_a_folder_of_someone_elses_results_is_refused(run):
    Path("results/trial").mkdir(parents=True)
    Path("results/trial/metrics.csv").write_text("theirs")
    run(status=2)
    assert "no record of writing" in run.last.err
    assert Path("results/trial/metrics.csv").read_text() == "theirs"


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "..", "a/b"])
def test_name_cannot_leave_the_root(run, name):
    run(name=name, status=2)
    assert "plain folder name" in run.last.err


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_refuses_leaves_the_earlier_results_whole(run, monkeypatch, code):
    first = run()

    def refuse(*_, **__):
        raise OSError(code, "the disk says no")

    monkeypatch.setattr("numpy.savez", refuse)
    run(optimizer="adam", status=2)
    assert "cannot write to results/trial: the disk says no" in run.last.err
    pd.testing.assert_frame_equal(read_results(first.folder).metrics, first.metrics)


def test_compare_names_bad_folders_and_goes_on(run, cli):
    whole = run().folder
    for name in ("cut", "unfinished", "newer"):
        shutil.copytree(whole, whole.with_name(name))
    lines = (whole / "metrics.csv").read_text().splitlines(keepends=True)
    Path("results/cut/metrics.csv").write_text("".join(lines[:-1]))
    Path("results/unfinished/provenance.json").unlink()
    Path("results/newer/provenance.json").write_text('{"format": 2}')
    finished = cli("compare", "--format", "csv")
    assert (finished.status, len(finished.out.splitlines())) == (0, 2)
    for said in ("cut is damaged (metrics.csv", "unfinished is unfinished", "newer is in format 2"):
        assert said in finished.err
    assert cli("compare", "results/newer").status == 2
    with pytest.raises(InputError, match="Upgrade"):
        read_results(Path("results/newer"))


def test_format_1_opens_whole(cli):
    """The fixture is never regenerated: it stands for what users have stored."""
    results = read_results(FIXTURE)
    assert json.loads((FIXTURE / "provenance.json").read_text())["format"] == 1
    assert list(map(len, (results.metrics, results.optima, results.references, results.folds))) == [8, 2, 4, 8]
    ranked = json.loads(cli("compare", FIXTURE, "--format", "json", "--no-plots").out)
    assert "exact" in json.dumps(ranked)
    Path("new.csv").write_text("colour,size\nred,9\nblue,1\n")
    predicted = cli("predict", FIXTURE, "new.csv")
    assert [line.split(",")[0] for line in predicted.out.splitlines()] == ["prediction", "big", "small"]


def test_a_file_is_not_called_a_missing_folder(cli):
    assert "is a file" in cli("compare", FIXTURE / "metrics.csv").err
