import json

import pytest

from tests.helpers import metrics, read_csv, write_file
from tests.metrics.random_tracks import SCORES, threshold_of, write_case

RESULT = "1,1,101,51,10,8,1,-1,-1,-1\n2,1,103,51,10,8,1,-1,-1,-1\n"


@pytest.fixture
def score(tmp_path, jaxir):
    def run(truth=None, result=None, name="gt.txt", options=()):
        if truth:
            write_file(tmp_path / "truth/s" / name, truth)
            write_file(tmp_path / "mine/s.txt", result)
        words = [tmp_path / "mine", "--truth", tmp_path / "truth", "--out", tmp_path / "out"]
        jaxir("score", "tracks", *words, *options)
        rows = read_csv(tmp_path / "out/sequences.csv")
        return metrics(tmp_path / "out") | {"switches": sum(int(row["switches"]) for row in rows)}

    return run


@pytest.mark.parametrize(("seed", "expected"), list(enumerate(json.loads(SCORES.read_text()))))
def test_scores_equal_trackevals(tmp_path, score, seed, expected):
    write_case(seed, tmp_path)
    found = score(options=["--iou", threshold_of(seed)])
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("kind", "mota"), [(2, 1), (7, 1), (8, 1), (12, 1), (3, 0), (1, 0)])
def test_a_report_of_a_distractor_costs_nothing(score, kind, mota):
    truth = f"1,1,10,10,20,20,1,1,1\n1,2,60,60,20,20,0,{kind},1\n"
    assert score(truth, "1,1,10,10,20,20\n1,2,60,60,20,20\n")["mota"] == mota


def test_own_classes_all_count_and_motchallenges_are_left_out_aloud(tmp_path, score):
    files = "1,1,10,10,20,20,1,1,1\n1,2,60,60,20,20,1,2,1\n", "1,1,10,10,20,20\n"
    found = score(*files)
    assert found["recall"] == 1
    assert "leaves out 1 true box" in found["warnings"][0]
    write_file(tmp_path / "truth/s/labels.txt", "drone\nbird\n")
    assert (score(*files)["recall"], score(*files)["warnings"]) == (0.5, [])


def test_an_identity_has_no_claim_after_a_missed_frame(score):
    truth = "".join(f"{frame},1,10,10,10,10,1,1,1\n" for frame in (1, 2, 3))
    found = score(truth, "1,1,10,10,10,10\n2,3,99,10,10,10\n3,1,12,10,10,10\n3,2,10,10,10,10\n")
    assert (found["switches"], found["mota"]) == (1, pytest.approx(-1 / 3))


@pytest.mark.parametrize(
    ("truth", "name"),
    [
        ("frame,x1,y1,x2,y2\n1,101,51,111,59\n2,103,51,113,59\n", "f1"),
        ("frame_id,x,y,w,h,class\n1,101,51,10,8,1\n2,103,51,10,8,2\n", "f1"),
        ("track_id;Frame No;xc;yc;w;h\n7;1;106;55;10;8\n7;2;108;55;10;8\n", "idf1"),
        ("frame,id,x,y,w,h,conf\n1,1,101,51,10,8,1\n2,1,103,51,10,8,1\n1,2,9,9,9,9,0\n", "idf1"),
        (f"frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n{RESULT}", "idf1"),
    ],
)
def test_columns_are_taken_by_name(score, truth, name):
    assert score(truth, RESULT, "boxes.csv")[name] == 1


@pytest.mark.parametrize("header", ["t,x,y,w,h,k", "frame,id,a,b,c,d", "p,q,r,s,t,u"])
def test_an_unknown_header_is_never_guessed_at(tmp_path, refused, header):
    truth = write_file(tmp_path / "s/gt.txt", f"{header}\n1,1,101,51,10,8\n").parent
    words = [write_file(tmp_path / "s.txt", RESULT), "--truth", truth, "--out", tmp_path / "out"]
    assert f"has the columns {header}; name" in refused("score", "tracks", *words)
