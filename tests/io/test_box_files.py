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
        "x_min,y_min,x_max,y_max\n10,20.5,40,60.5\n1,2,4,6\n",
        "file,width,height,xmin,ymin,xmax,ymax\na.png,640,512,10,20.5,40,60.5\nb.png,640,512,1,2,4,6\n",
        "top;left;bottom;right\n20,5;10;60,5;40\n2;1;6;4\n",
        "cx,cy,w,h\n25,40.5,30,40\n2.5,4,3,4\n",
        "Center X (px)\tCenter Y (px)\tWidth\tHeight\n25\t40.5\t30\t40\n2.5\t4\t3\t4\n",
        "x1,y1,x2,y2,x3,y3,x4,y4\n10,60.5,10,20.5,40,20.5,40,60.5\n1,2,4,2,4,6,1,6\n",
        "frame_id,x,y,w,h,note\n2,1,2,3,4,\n1,10,20.5,30,40,small bird\n",
        "# x y w h\n10,20.5,30,40\n1,2,3,4\n",
        '{"res": [[10, 20.5, 30, 40], [1, 2, 3, 4]]}',
        "1.0e+01 2.05e+01 3e1 4e1\n1 2 3 4\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_spelling_gives_the_same_boxes(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding).tolist() == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "NaN,NaN,NaN,NaN\n1,2,3,4\nnan,nan,nan,nan",
        ",x,y,w,h\n0,,,,\n1,1,2,3,4\n2,,,,\n",
        "x,y,w,h,exist\n1,2,3,4,0\n1,2,3,4,1\n1,2,3,4,False\n",
        '{"exist": [0, 1, 0], "gt_rect": [[], [1, 2, 3, 4], [1, 2, 3, 4]]}',
    ],
)
def test_absent_rows_keep_their_place(tmp_path, text):
    assert np.isnan(read(tmp_path, text)[:, 0]).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no boxes"),
        ("x,y,w,h\n1,2,3,4\n1,2,3\n", "line 3: 3 values"),
        ("1,2,3,4\n1,2,three,4\n", "line 2"),
        ("#DIV/0!,2,3,4\n1,2,3,4\n", "line 1: '#DIV/0!' is not a number"),
        ("1,2,3,4\n#N/A,#N/A,#N/A,#N/A\n", "line 2"),
        ("1.217;2,5;3;4\n", "commas and points"),
        ("x;y;w;h\n1;2;3;4\n1 217;2;3;4\n", "line 3: '1 217' is not a number"),
        ("1,2,3,4,5\n", "5 values a row"),
        ("1,5 2,5 3,5 4,5\n", "decimal commas"),
        ("a,b,c,d\n1,2,3,4\n", "has the columns a,b,c,d; name the box's"),
        ("row col rows cols\n1 2 3 4\n", "has the columns row,col,rows,cols"),
        ("x,y,x_end,y_end\n1,2,3,4\n", "has the columns x,y,xend,yend"),
        ("x,y,w,h,w\n1,2,3,4,5\n", "two columns named w"),
        ("x1,y1,x2,y2\n10,20,3,4\n", "lie before"),
        ("x,y,w,h\n1,2,3,4,5\n2,2,3,4,5\n", "line 2: 5 values"),
        ("x,y,w,h\n1,,3,4\n", "line 2: y is empty"),
        ("frame,x,y,w,h\n1,1,2,3,4\n3,1,2,3,4\n", "from frame 1 to frame 3"),
        ("0.4,0.5,0.1,0.1\n", "fractions of the frame"),
        ('{"boxes": []}', "not Anti-UAV JSON"),
        ('{"gt_rect": [[1,2,3,4]], "exist": [1, 1]}', "an entry for each frame"),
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
