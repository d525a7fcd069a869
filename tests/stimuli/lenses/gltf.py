"""Writes small glTF files by hand, as the specification lays them out."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

SQUARE = np.array([[-1, 2.2, -2], [-1, 0.2, -2], [1, 0.2, -2], [1, 2.2, -2]], "f4")
"""It faces the observer: top left, bottom left, bottom right, top right."""
UV = np.array([[0, 0], [0, 1], [1, 1], [1, 0]], "f4")
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
QUADRANTS = [[RED, GREEN], [BLUE, WHITE]]
UNLIT = {"KHR_materials_unlit": {}}
_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "float32": 5126}


class Gltf:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.data = b""

    def add(self, kind, item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def view(self, data, **more):
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)}
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view | more)

    def accessor(self, values, **more):
        values = np.asarray(values).reshape(len(values), -1)
        kind = ("SCALAR", "VEC2", "VEC3", "VEC4")[values.shape[1] - 1]
        accessor = {"componentType": _COMPONENTS[values.dtype.name], "count": len(values)}
        accessor |= {"type": kind, "bufferView": self.view(values.tobytes())}
        return self.add("accessors", accessor | more)

    def texture(self, colours=QUADRANTS, **sampler):
        """Each colour fills 32 x 32 pixels."""
        png = io.BytesIO()
        Image.fromarray(np.uint8(colours).repeat(32, 0).repeat(32, 1)).save(png, "PNG")
        image = {"bufferView": self.view(png.getvalue()), "mimeType": "image/png"}
        texture = {"source": self.add("images", image), "sampler": self.add("samplers", sampler)}
        return self.add("textures", texture)

    def square(self, material=None, node=None, primitive=None, indices=(0, 1, 2, 0, 2, 3), **more):
        """Attributes are arrays, or the numbers of accessors. Returns the node."""
        attributes = {
            name: values if isinstance(values, int) else self.accessor(values)
            for name, values in ({"POSITION": SQUARE, "TEXCOORD_0": UV} | more).items()
        }
        primitive = {"attributes": attributes} | (primitive or {})
        if indices:
            primitive["indices"] = self.accessor(np.uint16(indices))
        if material is not None:
            primitive["material"] = self.add("materials", material)
        node = {"mesh": self.add("meshes", {"primitives": [primitive]})} | (node or {})
        self.json["scenes"][0]["nodes"].append(self.add("nodes", node))
        return node

    def save(self, path, beside=None):
        """A .glb, or a .gltf with its data inside it or in the file named ``beside``."""
        self.json["buffers"] = [buffer := {"byteLength": len(self.data)}]
        if beside:
            (path.parent / beside).write_bytes(self.data)
            buffer["uri"] = beside.replace(" ", "%20")
        elif path.suffix == ".gltf":
            encoded = base64.b64encode(self.data).decode()
            buffer["uri"] = f"data:application/octet-stream;base64,{encoded}"
        text = json.dumps(self.json, ensure_ascii=False).encode()
        if path.suffix == ".glb":
            text += b" " * (-len(text) % 4)
            chunks = struct.pack("<I4s", len(text), b"JSON") + text
            chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
            text = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
        path.write_bytes(text)
        return path


def unlit(colour=(1, 1, 1, 1), texture=None, **more):
    pbr = {"baseColorFactor": colour} | ({"baseColorTexture": texture} if texture else {})
    return {"pbrMetallicRoughness": pbr, "extensions": UNLIT} | more
