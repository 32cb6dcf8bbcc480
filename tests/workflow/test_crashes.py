import errno
import shutil
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from crash import check
from reviews import reviews
from studies import predictions, study


def test_a_run_killed_at_random_moments_ends_with_the_same_predictions(tmp_path, capsys):
    check(tmp_path, kills=4, seed=0, neural=False)
    assert capsys.readouterr().out.count(" s into ") == 4


def test_a_disk_that_fills_at_any_write_leaves_nothing_half_written(here, monkeypatch):
    settings, write, writes = study(reviews(30), strategies=["text_guide"]), pq.write_table, []
    expected = predictions(settings)
    shutil.rmtree("results")

    def fails_once_for_each_file(table, path, **options):
        if (name := (path.parent, len(list(path.parent.iterdir())))) in writes:
            return write(table, path, **options)
        writes.append(name)
        Path(path).write_bytes(b"PAR1")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pq, "write_table", fails_once_for_each_file)
    while not Path("results/test/study.json").exists():
        with suppress(OSError):
            predictions(settings)
    monkeypatch.setattr(pq, "write_table", write)
    assert len(writes) > 10
    assert not list(Path("results").rglob("*.draft"))
    pd.testing.assert_frame_equal(predictions(settings), expected)
