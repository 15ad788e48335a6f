import pytest

from dbt_ledger.common.atomic import replacing


def test_a_file_is_replaced_with_its_mode_kept(tmp_path):
    (path := tmp_path / "file").write_text("old")
    path.chmod(0o640)

    with replacing(path) as draft:
        draft.write_text("new")
        assert path.read_text() == "old"

    assert (path.read_text(), path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == ("new", 0o640, [path])


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "file").write_text("old")

    with pytest.raises(OSError, match="full"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError("full")

    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
