import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxir.data.datasets.image_sets import open_split, open_splits
from jaxir.errors import JaxirError
from jaxir.imaging.blobs import find_blobs
from jaxir.io.images import write_png
from jaxir.io.track_files import format_tracks, read_tracks
from tests.helpers import write_lossless_video

IMAGE, BOX = np.zeros((40, 80), np.uint8), [20, 10, 8, 4]
YOLO = "0 0.3 0.3 0.1 0.1\r\n"
VOC = """<annotation><size><width>80</width><height>40</height></size><object><bndbox>
<xmin>21</xmin><ymin>11</ymin><xmax>28</xmax><ymax>14</ymax></bndbox></object></annotation>"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8-sig")


def boxes_in(root, split="all"):
    return [find_blobs(pair.load().mask).boxes.tolist() for pair in open_split(str(root), split)]


@pytest.mark.parametrize(
    ("images", "label", "text"),
    [
        ("images", "labels/a.txt", YOLO),
        ("images/train", "labels/train/a.txt", YOLO),
        ("train/images", "train/labels/a.txt", YOLO),
        (".", "a.txt", YOLO),
        ("JPEGImages", "Annotations/a.xml", VOC),
        (".", "a.xml", VOC),
    ],
)
def test_each_layout_gives_the_box_and_an_unlabelled_image_none(tmp_path, images, label, text):
    for name in "ab":
        write_png(tmp_path / images / f"{name}.png", IMAGE)
    write(tmp_path / label, text)
    assert sorted(boxes_in(tmp_path)) == [[], [BOX]]


@pytest.mark.parametrize(
    ("label", "text", "message"),
    [
        ("a.txt", "0 24 12 8 4", "not YOLO text"),
        ("a.xml", VOC.replace("80", "160"), "for a 160x40 image, not 80x40"),
        ("a.xml", VOC[:-9], "not VOC XML"),
    ],
)
def test_bad_labels_are_named(tmp_path, label, text, message):
    write_png(tmp_path / "a.png", IMAGE)
    write(tmp_path / label, text)
    with pytest.raises(JaxirError, match=f"{label}.*{message}"):
        boxes_in(tmp_path)


def test_no_video_has_frames_in_both_train_and_val(tmp_path):
    for name in "abc":
        write_lossless_video(tmp_path / f"{name}.mkv", [IMAGE] * 3)
        write(tmp_path / f"{name}.txt", "21,11,8,4\n" * 3)
    splits = open_splits(str(tmp_path))
    train, val = ({pair.name[0] for pair in splits[split]} for split in ("train", "val"))
    assert (len(train), len(val), train & val) == (2, 1, set())
    assert boxes_in(tmp_path, "val")[0] == [BOX]


@given(
    st.lists(st.tuples(*[st.integers(-400, 4000)] * 4), min_size=1, max_size=6),
    st.sampled_from([",", ";", "\t", ", "]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_tracks_are_read_back_however_they_are_saved(
    tmp_path_factory, quarters, separator, encoding, ending
):
    boxes, ids = np.array(quarters) / 4, np.arange(len(quarters)) + 1
    text = format_tracks(3, ids, boxes, np.ones(len(ids)))
    path = tmp_path_factory.getbasetemp() / "tracks.txt"
    path.write_bytes(text.replace(",", separator).replace("\n", ending).encode(encoding))
    found = read_tracks(path)
    assert (set(found.frames), found.ids.tolist()) == ({3}, ids.tolist())
    np.testing.assert_array_equal(found.boxes, boxes)


def test_a_header_picks_the_columns_and_an_empty_cell_shifts_none(tmp_path):
    write(tmp_path / "boxes.csv", "class,x,y,w,h,frame\nbird,21,11,8,4,3\n")
    found = read_tracks(tmp_path / "boxes.csv")
    assert (found.frames.tolist(), found.ids, found.boxes.tolist()) == ([2], None, [BOX])
    write(tmp_path / "gt.txt", "3,,21,11,8,4,1,-1\n")
    with pytest.raises(JaxirError, match="empty cell"):
        read_tracks(tmp_path / "gt.txt")
