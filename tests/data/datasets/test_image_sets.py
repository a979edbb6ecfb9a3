import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from jaxir.data.datasets.image_sets import open_split, open_splits
from jaxir.data.datasets.inspection import usable
from jaxir.data.datasets.pairing import written_parts
from jaxir.data.datasets.split_lists import read_split_list
from jaxir.data.labelled import LabelledImage
from jaxir.data.sampling.crops import CropConfig, CropSampler
from jaxir.data.sampling.pipeline import batches
from jaxir.data.synthetic import synthetic_scene
from jaxir.errors import JaxirError
from jaxir.imaging.views import ViewConfig
from jaxir.io.images import read_image, write_png
from tests.helpers import write_pairs

IMAGE, MASK = synthetic_scene(0, (40, 48), targets=2)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("sirst", {"train": 256, "val": 85, "trainval": 341, "test": 86}),
        ("nudt-sirst", {"train": 564, "val": 99, "trainval": 663, "test": 664}),
        ("mfirst", {"train": 2294, "val": 200, "trainval": 2494, "test": 100}),
        ("irstd-1k", {"train": 600, "val": 200, "trainval": 800, "test": 201}),
    ],
)
def test_published_layouts(data, name, sizes):
    splits = open_splits(str(data / name))
    assert {split: len(splits[split]) for split in sizes} == sizes
    assert not set(splits["train"]) & set(splits["val"] + splits["test"])
    assert all(splits[split][0].load().mask.any() for split in sizes)


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA", "LA"])
def test_image_modes(tmp_path, mode):
    Image.fromarray(IMAGE).convert(mode).save(tmp_path / "été 赤外.PNG")
    np.testing.assert_array_equal(
        np.atleast_3d(read_image(tmp_path / "été 赤外.PNG"))[..., 0], IMAGE
    )


def test_sixteen_bit_colour_keeps_its_depth_and_order(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.full((2, 2, 3), [1001, 2002, 3003], np.uint16))
    assert read_image(tmp_path / "a.png")[0, 0].tolist() == [3003, 2002, 1001]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".npy"])
def test_a_truncated_image_is_named(tmp_path, suffix):
    path = tmp_path / f"cut{suffix}"
    np.save(path, IMAGE) if suffix == ".npy" else Image.fromarray(IMAGE).save(path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(JaxirError, match=f"cut{suffix}"):
        read_image(path)


def test_own_folders_with_litter(tmp_path):
    write_pairs(tmp_path, 20)
    for litter in ("images/Thumbs.db", "images/._001.png", "masks/.DS_Store", "masks/001.xml"):
        (tmp_path / litter).write_text("litter")
    splits = open_splits(str(tmp_path))
    assert {name: len(usable(pairs, False)) for name, pairs in splits.items()} == {
        "train": 17, "val": 3, "trainval": 20, "all": 20,
    }  # fmt: skip


@pytest.mark.parametrize(
    "text", ["001\n002", "\ufeff001.png\r\n\r\nimages\\002.PNG \r\n", "1,\n2,\n,\n"]
)
def test_split_lists(tmp_path, text):
    (write_pairs(tmp_path, 5) / "test.txt").write_text(text, encoding="utf-8")
    assert [pair.name for pair in open_split(str(tmp_path), "test")] == ["001", "002"]
    assert [pair.name for pair in open_split(str(tmp_path), "trainval")] == ["000", "003", "004"]


def test_bad_pairs_are_named_or_skipped(tmp_path, caplog):
    write_pairs(tmp_path, 5)
    (tmp_path / "images/000.png").write_bytes(b"")
    (tmp_path / "masks/001.png").unlink()
    write_png(tmp_path / "masks/002.png", MASK[:30])
    write_png(tmp_path / "masks/003.png", MASK.repeat(2, 0).repeat(2, 1))
    pairs = open_split(str(tmp_path), "all")
    with pytest.raises(
        JaxirError, match=r"3 of 5.*000.png is damaged.*001.png has no mask.*aspect.*skip_bad"
    ):
        usable(pairs, skip_bad=False)
    assert "003.png is 96x80 for a 48x40 image; rescaled" in caplog.text
    assert [pair.name for pair in usable(pairs, skip_bad=True)] == ["003", "004"]
    np.testing.assert_array_equal(pairs[3].load().mask, MASK)


def test_synthetic_scenes_are_seeded():
    np.testing.assert_array_equal(synthetic_scene(0, (40, 48), targets=2).image, IMAGE)
    assert not np.array_equal(synthetic_scene(1, (40, 48), targets=2).image, IMAGE)
    assert not synthetic_scene(0, targets=0).mask.any()


def test_crops_keep_masks_aligned_and_resume_anywhere():
    view = ViewConfig(mode="tiles", size=16, margin=4)
    scene = LabelledImage(MASK * np.uint8(200), MASK)
    sampler = CropSampler([lambda: scene] * 3, view, CropConfig(on_target=1, on_clutter=0, gain=2))
    stream = batches(sampler, 3, 16, seed=0)
    first, (views, masks) = next(stream), next(stream)
    assert masks.any(axis=(1, 2)).all()
    np.testing.assert_array_equal(views[:, view.inner, view.inner] > 1, masks)
    np.testing.assert_array_equal(next(batches(sampler, 3, 16, seed=0, start=1))[0], views)
    assert not np.array_equal(first[0], views)


@given(
    st.lists(st.from_regex(r"[A-Za-z0-9é熱][\w-]{0,8}", fullmatch=True), min_size=1, unique=True),
    st.sampled_from(
        ["{}", "{}.PNG", '"{}"', "images\\{}.jpg", "./images/{}.png,1", "{};;", " {}\t"]
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r", "\r\n\r\n"]),
)
def test_a_split_list_is_read_however_it_is_saved(tmp_path_factory, names, form, encoding, ending):
    path = tmp_path_factory.getbasetemp() / "train.txt"
    path.write_bytes("".join(form.format(name) + ending for name in names).encode(encoding))
    assert [written_parts(row[0])[-1] for row in read_split_list(path)] == names
