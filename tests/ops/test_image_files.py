import io

import numpy as np
import pytest

import jtorch as torch
from tests.helpers import randn

Image = pytest.importorskip("PIL.Image")
image = torch.ops.image


def encoded(picture, format, **options):
    picture.save(file := io.BytesIO(), format, **options)
    return torch.tensor(list(file.getvalue()), dtype=torch.uint8)


def test_images_survive_a_file_in_each_mode(tmp_path):
    pixels = torch.tensor([[[255, 0]], [[0, 9]], [[0, 200]]], dtype=torch.uint8)
    image.write_file(path := str(tmp_path / "a.png"), image.encode_png(pixels, 6))
    unchanged, gray, _, _, with_alpha = (
        image.decode_image(image.read_file(path), m) for m in range(5)
    )
    assert torch.equal(unchanged, pixels)
    assert gray.tolist() == [[[76, 28]]]
    assert with_alpha.tolist() == [*pixels.tolist(), [[255, 255]]]


def test_orientation_frames_and_depth_are_kept():
    picture, exif = Image.new("RGB", (4, 2), "red"), Image.Exif()
    exif[0x0112] = 6
    assert image.decode_jpeg(encoded(picture, "JPEG", exif=exif), 0, True).shape == (3, 4, 2)
    frames = {"save_all": True, "append_images": [Image.new("RGB", (4, 2), "blue")]}
    assert image.decode_gif(encoded(picture, "GIF", **frames))[:, 2, 0, 0].tolist() == [0, 255]
    deep = encoded(Image.fromarray(np.array([[40000]], np.uint16)), "PNG")
    assert image.decode_png(deep, 0).tolist() == [[[40000]]]


def test_a_file_that_is_cut_short_or_of_another_format_raises():
    data = image.encode_jpeg((randn(3, 32, 32) * 50).byte(), 90)
    for decode, given in ((image.decode_jpeg, data[:-200]), (image.decode_png, data)):
        with pytest.raises(RuntimeError, match="Unsupported image file"):
            decode(given, 0)
