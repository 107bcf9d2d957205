import numpy as np
import pytest

from sparse_tracker_ros.offline.ground_truth import read_ground_truth


def read(folder, text):
    (folder / "truth.txt").write_bytes(text.encode())
    return read_ground_truth(folder / "truth.txt")


@pytest.mark.parametrize(
    "text",
    [
        "11,21,30,40\n12.5,22,31,41\n",
        "11\t21\t30\t40\n12.5\t22\t31\t41",
        "  11  21 30 40 \n12.5, 22, 31, 41\n",
        "\ufeff11,21,30,40\r\n12.5,22,31,41\r\n\r\n\r\n",
        "11;21;30;40\n;;;\n12,5;22;31;41\n",
        "11\t21\t30\t40\n12,5\t22\t31\t41\n",
        'Truth of run 3\nX,Y,Width,Height\n"11","21","30","40",\n# a remark\n12.5,22,31,41,\n',
        "w,h,x,y\n30,40,11,21\n31,41,12.5,22\n",
    ],
)
def test_every_way_of_saving_gives_the_same_boxes(tmp_path, text):
    assert read(tmp_path, text).tolist() == [[10, 20, 30, 40], [11.5, 21, 31, 41]]


def test_hidden_and_unlabelled_frames_keep_their_place(tmp_path):
    boxes = read(tmp_path, "1,1,5,5\nNaN,NaN,NaN,NaN\n0,0,0,0\n")
    np.testing.assert_array_equal(boxes, [[0, 0, 5, 5], [np.nan] * 4, [0] * 4])


@pytest.mark.parametrize("row", ["1,2,3", "1,2,3,4,5,6,7,8", "1,2,x,4", "1,2,-3,4", "1,inf,3,4"])
def test_a_bad_row_is_named(tmp_path, row):
    with pytest.raises(ValueError, match=f"line 2.*{row}"):
        read(tmp_path, f"1,2,3,4\n{row}\n")


@pytest.mark.parametrize("names", ["x1,y1,x2,y2", "cx,cy,w,h", "left,top,right,bottom"])
def test_another_kind_of_box_is_not_misread(tmp_path, names):
    with pytest.raises(ValueError, match=f"line 1.*{names}"):
        read(tmp_path, f"{names}\n1,2,3,4\n")


@pytest.mark.parametrize("row", ["#N/A,2,3,4", "#N/A,#N/A,#N/A,#N/A"])
def test_a_spreadsheets_error_is_not_taken_for_a_remark(tmp_path, row):
    with pytest.raises(ValueError, match="line 1"):
        read(tmp_path, f"{row}\n1,2,3,4\n")


@pytest.mark.parametrize("text", ["1.014;2,5;3;4", "1,014\t2\t3\t4"])
def test_a_mark_that_may_set_off_thousands_is_refused(tmp_path, text):
    with pytest.raises(ValueError, match="thousands or decimals"):
        read(tmp_path, text)
    assert read(tmp_path, "2.125,21.500,3,4").tolist() == [[1.125, 20.5, 3, 4]]


def test_an_empty_file(tmp_path):
    with pytest.raises(ValueError, match="no row"):
        read(tmp_path, "\n")
