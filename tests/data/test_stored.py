import mmap
import os
import subprocess
import sys

import numpy as np
import pytest

from optbench.cache import cache_root, prune
from optbench.data import load
from optbench.data.load import load_dataset
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

TABLE = "size,colour,w,y\n" + "".join(f"{i * i % 17},{'rgb'[i % 3]},{1 + i % 4},{i % 2}\n" for i in range(40))
SPARSE = "".join(f"{i % 2} {1 + i % 5}:{i + 1} 9:1\n" for i in range(40))


def loaded(path, intercept=True, fold=None, **keys):
    return load_dataset(DatasetSpec(path=path, **keys), "classification", intercept, fold=fold)


def content(dataset):
    arrays = {name: [each.tolist() for each in part.arrays.values()] for name, part in dataset.parts.items()}
    return arrays, dataset.digest, dataset.classes, dataset.summary, dataset.preparation.to_json()


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "table.csv").write_text(TABLE)
    return path


@pytest.mark.parametrize(("text", "keys"), [(TABLE, {"weight": "w", "polynomial": 2}), (SPARSE, {})])
def test_a_copy_elsewhere_comes_from_the_cache_unchanged(tmp_path, monkeypatch, text, keys):
    first, second = tmp_path / "rows.txt", tmp_path / "moved" / "rows.txt"
    second.parent.mkdir()
    first.write_text(text), second.write_text(text)
    with monkeypatch.context() as patch:
        patch.setenv("OPTBENCH_CACHE_GB", "0")
        uncached = loaded(first, **keys)
    assert not list(cache_root().glob("data/*"))
    loaded(first, **keys)
    monkeypatch.delattr(load, "read_files")
    again = loaded(second, **keys)
    assert content(again) == content(uncached)
    assert again.file_digests == {str(second): uncached.file_digests[str(first)]}


def test_new_content_of_the_same_size_and_date_is_read_again(table):
    before, status = loaded(table), table.stat()
    table.write_text(TABLE.replace("\n16,", "\n61,"))
    os.utime(table, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert loaded(table).digest != before.digest


def test_each_setting_has_its_own_entry(table):
    settings = [{}, {"seed": 1}, {"drop": ["w"]}, {"intercept": False}, {"fold": (0, 3)}, {"fold": (1, 3)}]
    assert len({loaded(table, **keys).digest for keys in settings}) == len(settings)


@pytest.mark.parametrize("name", ["arrays", "index"])
@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:-9], lambda old: old[:-1] + b"\x55"])
def test_a_damaged_entry_is_made_again(table, name, damage):
    expected = content(loaded(table))
    (file,) = cache_root().glob(f"data/*/{name}")
    file.write_bytes(damage(sound := file.read_bytes()))
    assert content(loaded(table)) == expected
    assert file.read_bytes() == sound


def test_a_cache_that_cannot_be_written_is_done_without(table, monkeypatch):
    expected = content(loaded(table))
    monkeypatch.setenv("OPTBENCH_CACHE", str(table / "beneath a file"))
    assert content(loaded(table)) == expected


def test_a_disk_that_fills_leaves_no_entry(table):
    code = f"""
import resource
from optbench.data.load import load_dataset, DatasetSpec
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
print(load_dataset(DatasetSpec(path={str(table)!r}), "classification", True).digest)"""
    digest = python(code).strip()
    assert not list(cache_root().glob("data/*/*"))
    assert digest == loaded(table).digest


def test_a_file_that_changes_while_it_is_read_is_not_stored(table, monkeypatch):
    def read_while_growing(*arguments, read=load.read_files):
        table.write_text(TABLE + "1,r,1,1\n")
        return read(*arguments)

    monkeypatch.setattr(load, "read_files", read_while_growing)
    with pytest.raises(InputError, match="changed while it was read"):
        loaded(table)
    assert not list(cache_root().glob("data/*"))


def test_large_data_is_mapped_from_a_private_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OPTBENCH_CACHE", str(tmp_path / "cache"))
    np.savez(tmp_path / "large.npz", X=np.random.default_rng(0).random((5000, 40)), y=np.arange(5000) % 2)
    X = loaded(tmp_path / "large.npz").train.X
    assert isinstance(X.base.base.obj, mmap.mmap)
    assert [folder.stat().st_mode & 0o777 for folder in (cache_root(), cache_root() / "data")] == [0o700, 0o700]


def test_pruning_removes_old_entries_and_nothing_of_the_users(table, monkeypatch):
    loaded(table)
    (own := cache_root() / "data" / "surveys").mkdir()
    (own / "2024.csv").write_text(TABLE)
    for folder in cache_root().glob("data/*"):
        os.utime(folder, (0, 0))
    (cache_root() / "kernels").unlink()
    monkeypatch.setenv("OPTBENCH_CACHE_GB", "0")
    prune(1)
    assert list(cache_root().glob("data/*")) == [own]


def test_built_in_and_cached_data_import_no_reader(table):
    loaded(table)
    code = f"""
import sys
from optbench.data.load import load_dataset, DatasetSpec
for keys in [dict(name="iris"), dict(name="synthetic_classification"), dict(path={str(table)!r})]:
    load_dataset(DatasetSpec(**keys), "classification", True)
print(*sys.modules)"""
    assert not {"pyarrow", "chardet", "optbench.data.readers.delimited"} & set(python(code).split())
