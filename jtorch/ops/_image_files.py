"""The operators of `ops.image`, which read and write image files with Pillow."""

import functools
import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import jtorch
from jtorch._core.extras import missing_extra
from jtorch._tensor import Tensor, from_host

try:
    from PIL import Image, ImageOps, ImageSequence
except ImportError as error:
    raise missing_extra("images", "Image decoding", "Pillow") from error

# Pillow's mode for each ImageReadMode. The first keeps the file's own.
_MODES = (None, "L", "LA", "RGB", "RGBA")
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP")
# libpng's shares of red, green and blue, out of 2¹⁵. It rounds down, where Pillow would round off.
_LIBPNG_GRAY = np.array([9794, 19234, 3740], np.uint32)
_PNG_DEPTH = 24  # The byte of a PNG file that gives its bits per sample.


def function_for(name: str) -> Callable[..., Any] | None:
    """Return an operator's function, if there is one."""
    decoders = {f"decode_{each.lower()}": (each,) for each in _FORMATS} | {"decode_image": _FORMATS}
    if name in decoders:
        return functools.partial(_decode, decoders[name])
    others = read_file, write_file, encode_png, encode_jpeg, decode_jpegs_cuda, encode_jpegs_cuda
    return {each.__name__: each for each in others}.get(name)


def read_file(filename: str) -> Tensor:
    """Return a file's bytes."""
    try:
        contents = np.fromfile(filename, np.uint8)
    except OSError as error:
        raise RuntimeError(str(error)) from error
    if not contents.size:
        raise RuntimeError(f"Expected a non empty file: '{filename}'")
    return from_host(contents)


def write_file(filename: str, data: Tensor) -> None:
    """Write bytes to a file."""
    try:
        Path(filename).write_bytes(_bytes_of(data))
    except OSError as error:
        raise RuntimeError(f"Error opening output file: {error}") from error


def _bytes_of(data: Tensor) -> bytes:
    if data.dtype is not jtorch.uint8 or data.ndim != 1 or not data.numel():
        raise RuntimeError(
            "Input tensor must be 1-dimensional and non-empty, and have uint8 data type, but it is "
            f"{data.dtype} of size {list(data.shape)}"
        )
    return data._host().tobytes()


def _decode(
    formats: Sequence[str], data: Tensor, mode: int = 0, apply_exif_orientation: bool = False
) -> Tensor:
    contents = _bytes_of(data)
    try:
        with Image.open(io.BytesIO(contents), formats=list(formats)) as image:
            if image.format == "GIF":
                frames = [np.array(each.convert("RGB")) for each in ImageSequence.Iterator(image)]
                return from_host(np.stack(frames)).movedim(-1, 1).squeeze(0)
            is_deep = image.format == "PNG" and contents[_PNG_DEPTH] == 16
            pixels = _pixels(image, _MODES[mode], is_deep, apply_exif_orientation)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise RuntimeError(
            f"Unsupported image file, not valid {'/'.join(formats)}: {error}"
        ) from error
    return from_host(np.atleast_3d(pixels)).permute(2, 0, 1)


def _pixels(image: Any, mode: str | None, is_deep: bool, is_oriented: bool) -> np.ndarray:
    if is_deep and (image.mode != "I;16" or mode not in (None, "L")):
        raise NotImplementedError("Of 16-bit PNG files only gray ones can be decoded, as gray")
    if mode == "L":
        image.draft(mode, image.size)  # A JPEG file holds its gray levels.
    is_png = image.format == "PNG"
    if is_oriented:
        image = ImageOps.exif_transpose(image)
    if is_png and mode in ("L", "LA") and image.mode in ("P", "RGB", "RGBA"):
        colors = np.asarray(image.convert("RGBA"))
        gray = (colors[..., :3] @ _LIBPNG_GRAY >> 15).astype(np.uint8)
        return gray if mode == "L" else np.stack([gray, colors[..., 3]], -1)
    mode = None if is_deep else mode or {"1": "L"}.get(image.mode)
    pixels = np.array(image if mode in (None, image.mode) else image.convert(mode))
    return ~pixels if image.mode == "CMYK" and not mode else pixels  # Files hold inks inverted.


def _encode(data: Tensor, format: str, **options: Any) -> Tensor:
    if data.dtype is not jtorch.uint8 or data.ndim != 3 or len(data) not in (1, 3):
        raise RuntimeError(
            "Input data should be a 3-dimensional uint8 tensor with 1 or 3 channels, but it is "
            f"{data.dtype} of size {list(data.shape)}"
        )
    file = io.BytesIO()
    Image.fromarray(data.permute(1, 2, 0).squeeze(2)._host()).save(file, format, **options)
    return from_host(np.array(file.getbuffer()), data.device)


def encode_png(data: Tensor, compression_level: int) -> Tensor:
    """Return the bytes of a PNG file."""
    if not 0 <= compression_level <= 9:
        raise RuntimeError(f"Compression level should be between 0 and 9, not {compression_level}")
    return _encode(data, "PNG", compress_level=compression_level)


def encode_jpeg(data: Tensor, quality: int) -> Tensor:
    """Return the bytes of a JPEG file."""
    return _encode(data, "JPEG", quality=quality)


def decode_jpegs_cuda(images: Sequence[Tensor], mode: int, device: Any) -> list[Tensor]:
    """Decode JPEG files on the host, and return them on a GPU."""
    return [_decode(["JPEG"], each, mode).to(device) for each in images]


def encode_jpegs_cuda(images: Sequence[Tensor], quality: int) -> list[Tensor]:
    """Encode a GPU's images on the host, and return the bytes on that GPU."""
    return [encode_jpeg(each, quality) for each in images]
