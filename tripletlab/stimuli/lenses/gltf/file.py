"""A .glb or .gltf file: its JSON, the files that it refers to, and its arrays and images."""

import base64
import io
import json
import struct
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes, urlsplit

import numpy as np
from PIL import Image

from tripletlab.errors import InputError

Json = dict[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


class GltfFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        text, self._embedded = path.read_bytes(), memoryview(b"")
        if text.startswith(b"glTF"):  # a header of 12 bytes, then chunks that each have one of 8
            end = 20 + struct.unpack_from("<I", text, 12)[0]
            text, self._embedded = text[20:end], memoryview(text)[end + 8 :]
        self.json: Json = json.loads(text)
        if not (version := self.json["asset"]["version"]).startswith("2."):
            raise ValueError(f"it is glTF {version}")
        self._buffer, self.image = cache(self._read_buffer), cache(self._read_image)

    def linked_files(self) -> list[Path]:
        """The other files that the scene refers to, whether or not they exist."""
        items = [*self.json.get("buffers", ()), *self.json.get("images", ())]
        uris = [item["uri"] for item in items if "uri" in item]
        return [self._path_of(uri) for uri in uris if not uri.startswith("data:")]

    def array(self, index: int) -> np.ndarray:
        """An accessor's values, a row for each element."""
        accessor = self.json["accessors"][index]
        kind, shape = accessor["componentType"], (accessor["count"], _WIDTHS[accessor["type"]])
        values = np.zeros(shape, _COMPONENTS[kind])
        if "bufferView" in accessor:
            values[:] = self._strided(accessor, kind, shape)
        if sparse := accessor.get("sparse"):
            places, count = sparse["indices"], sparse["count"]
            rows = self._strided(places, places["componentType"], (count, 1))[:, 0]
            values[rows] = self._strided(sparse["values"], kind, (count, shape[1]))
        if accessor.get("normalized"):
            return np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values

    def _strided(self, source: Json, kind: int, shape: tuple[int, int]) -> np.ndarray:
        view, size = source["bufferView"], np.dtype(_COMPONENTS[kind]).itemsize
        strides = self.json["bufferViews"][view].get("byteStride", shape[1] * size), size
        start = source.get("byteOffset", 0)
        return np.ndarray(shape, _COMPONENTS[kind], self._view(view), start, strides)

    def _view(self, index: int) -> memoryview:
        view = self.json["bufferViews"][index]
        start = view.get("byteOffset", 0)
        return self._buffer(view["buffer"])[start : start + view["byteLength"]]

    def _read_buffer(self, index: int) -> memoryview:
        buffer = self.json["buffers"][index]
        return memoryview(self._fetch(buffer["uri"])) if "uri" in buffer else self._embedded

    def _read_image(self, index: int) -> Image.Image:
        """RGBA as it is stored: glTF ignores an image's colour profile."""
        source = self.json["images"][index]
        data = self._fetch(source["uri"]) if "uri" in source else self._view(source["bufferView"])
        image: Image.Image = Image.open(io.BytesIO(data))
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return image.convert("RGBA")

    def _fetch(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(unquote_to_bytes(uri.partition(",")[2]))
        path = self._path_of(uri)
        if not path.is_file():
            raise InputError(
                f"{self.path} refers to {path}, which is missing. Copy that file there, or export "
                "the scene as one .glb file."
            )
        return path.read_bytes()

    def _path_of(self, uri: str) -> Path:
        if len(urlsplit(uri).scheme) > 1 or unquote(uri).startswith(("//", "\\\\")):
            raise InputError(
                f"{self.path} refers to {uri}, but nothing is fetched from a network. Export the "
                "scene as one .glb file."
            )
        return self.path.parent / unquote(uri)
