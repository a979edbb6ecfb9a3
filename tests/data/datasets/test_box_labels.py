import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxir.data.datasets.image_sets import open_split, open_splits, open_video_split
from jaxir.errors import JaxirError
from jaxir.imaging.blobs import find_blobs
from jaxir.io.images import write_png
from jaxir.io.track_files import format_tracks, read_tracks
from tests.helpers import TINY_TRIAL, experiment, write_lossless_video

IMAGE, BOX = np.zeros((40, 80), np.uint8), [20, 10, 8, 4]
YOLO = "0 0.3 0.3 0.1 0.1\r\n"
VOC = """<annotation><size><width>80</width><height>40</height></size><object><bndbox>
<xmin>21</xmin><ymin>11</ymin><xmax>28</xmax><ymax>14</ymax></bndbox></object></annotation>"""
CVAT_VOC = """<annotation><object><difficult>1</difficult><bndbox>
<xmin>20.0</xmin><ymin>10.0</ymin><xmax>28.0</xmax><ymax>14.0</ymax></bndbox></object></annotation>"""


def coco(*names, **shape):
    """The first image has the box."""
    images = [
        {"id": n, "file_name": name, "width": 80, "height": 40} for n, name in enumerate(names)
    ]
    annotation = {"image_id": 0, "category_id": 1, "bbox": BOX} | shape
    return json.dumps({"images": images, "annotations": [annotation]})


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
        ("JPEGImages", "Annotations/a.xml", CVAT_VOC),
        ("images", "labels/A.txt", YOLO),
        ("images", "labels/a.png.txt", YOLO),
        ("images/train/night", "labels/train/night/a.txt", YOLO),
        ("images/night", "labels/a.txt", YOLO),
        ("obj_train_data", "obj_train_data/a.txt", YOLO),
        ("images", "labels/a.txt", "0 0.3 0.3 0.1 0.1 0.87"),
        ("images", "labels/a.txt", f"0 .25 .25 .35 .25 .35 .35 .25 .35\n{YOLO}"),
        ("images", "annotations/instances_default.json", coco("a.png", "b.png")),
        ("train2017", "annotations/instances_train2017.json", coco("a.png", "b.png")),
        ("valid", "valid/_annotations.coco.json", coco("a.png", "b.png", segmentation=[])),
        ("images", "result.json", coco("C:\\work\\images\\a.png", "images/b.png")),
        (".", "x.json", coco("a.png", "b.png", segmentation=[[20, 10, 28, 10, 28, 14, 20, 14]])),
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
        ("a.json", coco("a.png", bbox=[0.25, 0.25, 0.1, 0.1]), "fractions of the image"),
        ("a.json", coco("a.png", image_id=5), "image 5, which it does not list"),
        ("a.json", coco("a.png").replace("80", "160"), "for a 160x40 image"),
        ("a.json", coco("a.png", segmentation={"counts": [5, 5]}), "does not fit"),
    ],
)
def test_bad_labels_are_named(tmp_path, label, text, message):
    write_png(tmp_path / "a.png", IMAGE)
    write(tmp_path / label, text)
    with pytest.raises(JaxirError, match=f"{label}.*{message}"):
        boxes_in(tmp_path)


@pytest.mark.parametrize(
    ("label", "text"), [("labels/c.txt", YOLO), ("x.json", coco("a.png", "c.png"))]
)
def test_a_label_that_matches_no_image_is_named(tmp_path, caplog, label, text):
    write_png(tmp_path / "images/a.png", IMAGE)
    write(tmp_path / label, text)
    if label.endswith("txt"):
        write(tmp_path / "labels/a.txt", YOLO)
        write(tmp_path / "labels/classes.txt", "drone\n")
    with pytest.raises(JaxirError, match=r"1 label\(s\) match no image.*c\.(txt|png)"):
        open_splits(str(tmp_path))
    assert len(open_splits(str(tmp_path), skip_bad=True)["all"]) == 1
    assert "skipped: 1 label(s)" in caplog.text


def test_a_label_is_not_lent_to_another_folders_image(tmp_path):
    for name in ("train/a", "val/b", "val/c"):
        write_png(tmp_path / f"images/{name}.png", IMAGE)
    for name in ("train/a", "train/b", "val/c"):
        write(tmp_path / f"labels/{name}.txt", YOLO)
    with pytest.raises(JaxirError, match=r"match no image.*train/b\.txt"):
        open_splits(str(tmp_path))


def test_polygons_and_run_lengths_are_the_objects_own_pixels(tmp_path):
    def mask_of(shape):
        write(tmp_path / "x.json", coco("a.png", segmentation=shape))
        return open_split(str(tmp_path), "all")[0].load().mask

    write_png(tmp_path / "a.png", IMAGE)
    y, x = np.indices(IMAGE.shape)
    np.testing.assert_array_equal(mask_of([[0, 0, 9.5, 0, 0, 9.5]]), x + y < 9)
    assert find_blobs(mask_of({"counts": [810, 4, 36, 4, 2346]})).boxes.tolist() == [[20, 10, 2, 4]]
    drawn = np.zeros(IMAGE.shape, bool)
    drawn[10:14, 20:28] = drawn[12:30, 25:27] = drawn[2, 70] = True
    packed = "Zi04T100000000`0@00@hd1MQgN"  # by pycocotools
    np.testing.assert_array_equal(mask_of({"counts": packed}), drawn)


@pytest.mark.parametrize(
    "files",
    [
        {
            "obj_train_data/day/a.txt": YOLO, "obj_train_data/night/a.txt": "",
            "obj_Test_data/b.txt": YOLO, "obj.names": "drone",
            "train.txt": "data/obj_train_data/day/a.png\ndata/obj_train_data/night/a.png",
            "Test.txt": "data/obj_Test_data/b.png",
        },
        {
            "labels/monday/day/a.txt": YOLO, "labels/monday/night/a.txt": "",
            "labels/tuesday/b.txt": YOLO,
            "data.yaml": "names: [drone]\ntrain: /home/x/set/images/monday\ntest: images/tuesday",
        },
        {
            "Annotations/day/a.xml": CVAT_VOC, "Annotations/night/a.xml": "<annotation/>",
            "Annotations/b.xml": CVAT_VOC, "labelmap.txt": "# label:color_rgb\ndrone:1,2,3::",
            "ImageSets/Main/Train.txt": "day/a\nnight/a", "ImageSets/Main/Test.txt": "b",
            "ImageSets/Main/drone_Train.txt": "day/a  1\nnight/a -1",
            "ImageSets/Action/Train.txt": "day/a 1\nnight/a -1",
        },
    ],
    ids=["CVAT YOLO", "Ultralytics", "CVAT VOC"],
)  # fmt: skip
def test_whole_exports(tmp_path, files):
    for name, text in files.items():
        write(tmp_path / name, text)
        if name[-6:-4] in ("/a", "/b"):
            image = name.replace("labels", "images").replace("Annotations", "JPEGImages")
            write_png((tmp_path / image).with_suffix(".png"), IMAGE)
    assert (boxes_in(tmp_path, "trainval"), boxes_in(tmp_path, "test")) == ([[BOX], []], [[BOX]])


def test_coco_files_are_splits_and_may_not_overlap(tmp_path):
    for name in "abc":
        write_png(tmp_path / f"images/{name}.png", IMAGE)
    write(tmp_path / "annotations/train.json", coco("a.png", "b.png"))
    write(tmp_path / "annotations/test.json", coco("c.png"))
    assert (boxes_in(tmp_path, "trainval"), boxes_in(tmp_path, "test")) == ([[BOX], []], [[BOX]])
    write(tmp_path / "annotations/test.json", coco("c.png", "b.png"))
    with pytest.raises(JaxirError, match=r"1 image\(s\) are in both .*: b\."):
        open_splits(str(tmp_path))


def test_training_says_when_it_merges_classes(tmp_path, caplog):
    for name, kind in (("a", "drone"), ("b", "drone"), ("c", "bird")):
        assert "merging" not in caplog.text
        write_png(tmp_path / f"{name}.png", IMAGE)
        write(tmp_path / f"{name}.xml", VOC.replace("<bndbox>", f"<name>{kind}</name><bndbox>"))
        experiment(TINY_TRIAL, f"data.root={tmp_path}").recipe()
    assert "merging 2 classes into one target class: bird, drone" in caplog.text


def test_no_video_has_frames_in_both_train_and_val(tmp_path):
    for name in "abc":
        write_lossless_video(tmp_path / f"{name}.mkv", [IMAGE] * 3)
        write(tmp_path / f"{name}.txt", "21,11,8,4\n" * 3)
    splits = open_splits(str(tmp_path))
    train, val = ({pair.name[0] for pair in splits[split]} for split in ("train", "val"))
    assert (len(train), len(val), train & val) == (2, 1, set())
    assert boxes_in(tmp_path, "val")[0] == [BOX]
    write(tmp_path / "testing_set.txt", "b\n")
    splits = open_splits(str(tmp_path))
    assert [{pair.name[0] for pair in splits[s]} for s in ("trainval", "test")] == [
        {"a", "c"},
        {"b"},
    ]


def test_lists_pick_the_videos_to_score_and_a_clip_may_be_called_test(tmp_path):
    for name in ("a", "test"):
        write_lossless_video(tmp_path / f"{name}.mkv", [IMAGE] * 3)
        write(tmp_path / f"{name}.txt", "21,11,8,4\n" * 3)
    assert [item.name for item in open_video_split(tmp_path, None)[1]] == ["a", "test"]
    write(tmp_path / "val.txt", "a\n")
    assert [item.name for item in open_video_split(tmp_path, None)[1]] == ["a"]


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
