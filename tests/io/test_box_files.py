import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from jaxir.errors import JaxirError
from jaxir.io.box_files import read_boxes, write_boxes

EXPECTED = [[9, 19.5, 30, 40], [0, 1, 3, 4]]


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "b.txt").write_bytes(text.encode(encoding))
    return read_boxes(tmp_path / "b.txt")


@pytest.mark.parametrize(
    "text",
    [
        "10,20.5,30,40\n1,2,3,4",
        "10\t20.5\t30\t40\r\n1\t2\t3\t4\r\n\r\n",
        " 10  20.5 30 40\r1 2 3 4\r",
        "10;20.5;30;40\n\n1;2;3;4\n;;;\n",
        "10;20,5;30;40\n1;2;3;4\n",
        "10,20.5,30,40\n1\t2\t3\t4\n",
        "Run 3 of 2020\nx,y,w,h\n10, 20.5, 30, 40,\n1, 2, 3, 4,\n",
        '"10","20.5","30","40"\n"1","2","3","4"\n',
        "frame,w,h,x,y\n0,30,40,10,20.5\n1,3,4,1,2\n",
        ",x,y,width,height\n0,10,20.5,30,40\n1,1,2,3,4\n",
        "10,60.5,10,20.5,40,20.5,40,60.5\n1,2,4,2,4,6,1,6\n",
        "x,y,w,h,note\n10,20.5,30,40,seen\n1,2,3,4,seen\n",
        "\uff110,20.5,30,40\n1,2,3,4\n",
        "1.0e+01 2.05e+01 3e1 4e1\n1 2 3 4\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_spelling_gives_the_same_boxes(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding).tolist() == EXPECTED


def test_nan_rows_keep_their_place(tmp_path):
    assert np.isnan(read(tmp_path, "NaN,NaN,NaN,NaN\n1,2,3,4\nnan,nan,nan,nan")[:, 0]).tolist() == [
        1,
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no boxes"),
        ("x,y,w,h\n1,2,3,4\n1,2,3\n", "line 3: 3 values"),
        ("1,2,3,4\n1,2,three,4\n", "line 2"),
        ("#DIV/0!,2,3,4\n1,2,3,4\n", "line 1: '#DIV/0!' is not a number"),
        ("1,2,3,4\n#N/A,#N/A,#N/A,#N/A\n", "line 2"),
        ("1.217;2,5;3;4\n", "commas and points"),
        ("x;y;w;h\n1;2;3;4\n1 217;2;3;4\n", "line 3: 5 values"),
        ("1,2,3,4,5\n", "5 values a row"),
        ("1,5 2,5 3,5 4,5\n", "decimal commas"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "jaxir reads x,y,w,h"),
        ("frame,time,x,y,w,h,score\n0,0,1,2,3,4,1\n", "counts from 0"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(JaxirError, match=message):
        read(tmp_path, text)


@given(boxes=arrays(float, (3, 4), elements=st.floats(-1e4, 1e4)))
def test_round_trip(tmp_path_factory, boxes):
    path = tmp_path_factory.getbasetemp() / "round_trip.txt"
    write_boxes(path, boxes)
    np.testing.assert_allclose(read_boxes(path), boxes, atol=1e-3)
