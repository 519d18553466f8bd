import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image

from headstart import HeadstartClassifier, InputError, load
from headstart.encoding.vectors.pictures import read_picture
from headstart.errors import UnreadPictures
from tests.texts import write_pictures

GRADIENT = np.arange(0, 256, 4, dtype=np.uint8).reshape(8, 8)


def test_a_picture_is_turned_as_its_exif_says(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(GRADIENT)).save(tmp_path / "turned.png", exif=exif)
    np.testing.assert_array_equal(read_picture(tmp_path / "turned.png", 8)[..., 0], GRADIENT)


def test_deep_and_transparent_pictures_look_as_they_do_on_a_screen(tmp_path):
    Image.fromarray(GRADIENT.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    np.testing.assert_allclose(read_picture(tmp_path / "deep.png", 8)[..., 0], GRADIENT, atol=4)
    Image.new("RGBA", (8, 8), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    assert (read_picture(tmp_path / "clear.png", 8) == 255).all()


def test_pictures_are_learned_from_and_those_that_cannot_be_read_are_missing(tmp_path):
    names, truth = write_pictures(tmp_path, 12)
    table = pd.DataFrame({"photo": [tmp_path / name for name in names]})
    model = HeadstartClassifier(image_features="photo", random_state=0)
    model.fit(table, np.where(np.arange(12) < 4, truth, None)).save(tmp_path / "model")
    assert load(tmp_path / "model").predict(table).tolist() == truth.tolist()

    (tmp_path / "cut.png").write_bytes((tmp_path / "0.png").read_bytes()[:80])
    odd = [
        tmp_path / "cut.png",
        tmp_path / "absent.png",
        tmp_path,
        "a\0b",
        "https://example.invalid/0.png",
        None,
    ]
    with pytest.warns(UnreadPictures, match="In 'photo', 5 of the pictures .*cut.png"):
        found = model.predict_proba(pd.DataFrame({"photo": odd}))
    assert (found == found[-1]).all()

    (tmp_path / "0.png").write_bytes((tmp_path / "1.png").read_bytes())
    assert model.predict(table[:1]).tolist() == ["standing"]  # the cache goes by the bytes


def test_a_table_of_nothing_but_unreadable_pictures_is_refused():
    table = pd.DataFrame({"photo": [f"https://example.invalid/{i}.png" for i in range(4)]})
    model = HeadstartClassifier("logistic", image_features=["photo"])
    with pytest.raises(InputError, match=r"4 of the pictures.*URLs are not fetched"):
        model.fit(table, [0, 1, 0, 1])
    with pytest.warns(UnreadPictures):
        assert model.fit(table.assign(x=[0, 9, 1, 8]), [0, 1, 0, 1]).classes_.tolist() == [0, 1]


def test_pictures_need_their_extra(plain_install):
    with pytest.raises(InputError, match=r'pip install "headstart\[images\]"'):
        HeadstartClassifier(image_features=[0]).fit([["a.png"], ["b.png"]], [0, 1])
