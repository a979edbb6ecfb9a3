import shutil

import pytest

from jaxir.data.datasets.image_sets import open_splits
from jaxir.errors import JaxirError
from tests.helpers import write_file, write_pairs


@pytest.fixture
def names(tmp_path):
    """The splits of six pairs, once these lists are written."""
    write_pairs(tmp_path, 6)

    def open_with(files, **options):
        for name, text in files.items():
            write_file(tmp_path / name, text.replace(" ", "\n"))
        splits = open_splits(str(tmp_path), **options)
        return {split: " ".join(pair.name[-1] for pair in pairs) for split, pairs in splits.items()}

    return open_with


@pytest.mark.parametrize(
    "name",
    [
        "80_20/test.txt", "testing.txt", "autosplit_test.txt", "images/autosplit_test.txt",
        "lists/v2/TestList.txt", "test_NUDT-SIRST.txt", "ImageSets/Main/test.txt", "test.csv",
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    "text",
    ["003 004 005", "filename ./images/003.png 004.PNG 5", "Title ,image_name 0,003 1,004 2,005"],
)
def test_a_test_list_is_used_wherever_it_lies(names, name, text):
    splits = names({name: text})
    assert (splits["trainval"], splits["test"]) == ("0 1 2", "3 4 5")


def test_lists_in_several_places_are_all_used(names):
    splits = names({"train.txt": "000 001", "valid.txt": "002", "splits/test.txt": "003"})
    assert [splits[split] for split in ("train", "val", "test")] == ["0 1", "2", "3"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.txt": "000 001 002", "test.txt": "000 001 004"}, "train.txt and .*: 000, 001"),
        ({"trainval.txt": "000 001", "test.txt": "1"}, "trainval.txt and .*test.txt: 001"),
        ({"train.txt": "000 003", "val.txt": "003"}, "train.txt and .*val.txt: 003"),
        ({"val.txt": "003", "test.txt": "003 004"}, "val.txt and .*test.txt: 003"),
        ({"50_50/test.txt": "003", "80_20/test.txt": "004"}, "50_50.* and .*80_20.*data.lists"),
        ({"holdout.txt": "003 004"}, "holdout.txt picks out some"),
        ({"parts.csv": "name,part 000,train 001,test"}, "parts.csv picks out some"),
        ({"test.txt": "003 009"}, "no image: 009"),
    ],
)
def test_overlap_and_lists_that_would_be_ignored_are_named(names, files, message):
    with pytest.raises(JaxirError, match=message):
        names(files)


def test_one_folder_of_lists_can_be_picked(names):
    assert names({"50_50/test.txt": "003", "80_20/test.txt": "004"}, lists="80_20")["test"] == "4"


def test_other_text_is_no_list(names):
    everything = " ".join(f"{number:03d}" for number in range(6))
    files = {"idx_427/test.txt": "005", "idx_320/test.txt": "004", "README.txt": "Six images."}
    files |= {"idx_427/trainvaltest.txt": everything, "all.txt": everything}
    files |= {"runs/train_log.txt": "step loss", "sizes.csv": "000,40,48 001,40,48"}
    assert names(files)["test"] == "5"


@pytest.mark.parametrize("layout", ["{split}/{kind}", "{kind}/{split}"])
def test_folders_may_share_a_name_but_not_an_image(tmp_path, layout):
    source, root = write_pairs(tmp_path / "source", 3), tmp_path / "set"

    def copy(number, split, name):
        for kind in ("images", "masks"):
            (folder := root / layout.format(split=split, kind=kind)).mkdir(
                parents=True, exist_ok=True
            )
            shutil.copy(source / kind / f"{number:03d}.png", folder / f"{name}.png")

    copy(0, "train", "a"), copy(1, "train", "b"), copy(2, "testing", "a")
    assert [len(open_splits(str(root))[split]) for split in ("trainval", "test")] == [2, 1]
    copy(1, "testing", "b")
    with pytest.raises(JaxirError, match=r"in both the train part .* and the test part .*: b\."):
        open_splits(str(root))
