import numpy as np
import pytest
from PIL import Image

from headstart.encoding.vectors.pictures import read_picture, why_unread


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("level", [255, 0])
def test_a_drawing_shows_against_its_transparent_ground(tmp_path, mode, level):
    picture = Image.new("RGBA", (8, 8), (level, level, level, 0))
    picture.paste((level, level, level, 255), (2, 2, 6, 6))
    picture.convert(mode).save(tmp_path / "icon.png")
    pixels = read_picture(tmp_path / "icon.png", 8).astype(int)
    assert pixels[4, 4, 0] == level and abs(pixels[0, 0, 0] - level) > 100


def test_a_heic_photo_is_read_or_its_extra_is_named(tmp_path, monkeypatch):
    photo = Image.new("RGB", (64, 64), (200, 30, 30))
    pytest.importorskip("pillow_heif").from_pillow(photo).save(path := tmp_path / "photo.HEIC")
    np.testing.assert_allclose(read_picture(path, 8)[4, 4], (200, 30, 30), atol=8)
    monkeypatch.setattr("headstart.encoding.vectors.pictures.find_spec", lambda name: None)
    assert read_picture(path, 8) is None and "headstart[images]" in why_unread(path)


def test_a_photo_of_200_megapixels_is_read(tmp_path):
    Image.new("L", (16_320, 12_240), 70).save(tmp_path / "large.jpg")
    assert (read_picture(tmp_path / "large.jpg", 8) == 70).all()


def test_the_true_cause_is_given(tmp_path, monkeypatch):
    Image.effect_noise((64, 64), 50).save(whole := tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes(whole.read_bytes()[:300])
    (tmp_path / "page.png").write_text("<html>")
    assert "no such file" in why_unread(tmp_path / "absent.png")
    assert "truncated" in why_unread(tmp_path / "cut.png")
    assert "no picture" in why_unread(tmp_path / "page.png")
    assert "look different" in why_unread(whole)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert "too many pixels" in why_unread(whole)
