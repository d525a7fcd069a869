"""glTF's materials, as far as they decide a surface's own colour."""

import math
from typing import NamedTuple

import numpy as np

from tripletlab.stimuli.lenses.gltf.file import GltfFile, Json
from tripletlab.stimuli.lenses.mesh import Material, Texture


class Mapping(NamedTuple):
    """Which of a mesh's texture coordinates a texture uses, and how it moves them."""

    attribute: str
    matrix: np.ndarray
    offset: np.ndarray


class Surface(NamedTuple):
    material: Material
    colour: np.ndarray
    """Linear red, green, blue and alpha."""
    mappings: tuple[Mapping | None, Mapping | None]
    """Of the base colour's texture and the emissive one."""


def read_surface(file: GltfFile, index: int | None) -> Surface:
    """None is the default material."""
    material = {} if index is None else file.json["materials"][index]
    extensions, pbr = material.get("extensions", {}), material.get("pbrMetallicRoughness", {})
    colour, base = pbr.get("baseColorFactor"), pbr.get("baseColorTexture")
    if (older := extensions.get("KHR_materials_pbrSpecularGlossiness")) is not None:
        colour, base = older.get("diffuseFactor"), older.get("diffuseTexture")
    unlit = "KHR_materials_unlit" in extensions
    strength = extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
    emission = np.multiply(material.get("emissiveFactor", (0, 0, 0)), 0 if unlit else strength)
    glow = material.get("emissiveTexture") if emission.any() else None
    alpha = material.get("alphaMode", "OPAQUE")
    return Surface(
        Material(
            base=_texture(file, base),
            emissive=_texture(file, glow),
            emission=tuple(emission.tolist()),
            unlit=unlit,
            cutoff=material.get("alphaCutoff", 0.5) if alpha == "MASK" else 0,
            blends=alpha == "BLEND",
            double_sided=material.get("doubleSided", False),
        ),
        np.array(colour or (1, 1, 1, 1), float),
        (_mapping(base), _mapping(glow)),
    )


def _texture(file: GltfFile, use: Json | None) -> Texture | None:
    if use is None:
        return None
    texture = file.json["textures"][use["index"]]
    source = texture.get("extensions", {}).get("EXT_texture_webp", texture)["source"]
    sampler = file.json["samplers"][texture["sampler"]] if "sampler" in texture else {}
    (across, down), (shrinking, enlarging) = Texture.wraps, Texture.filters
    return Texture(
        file.image(source),
        wraps=(sampler.get("wrapS", across), sampler.get("wrapT", down)),
        filters=(sampler.get("minFilter", shrinking), sampler.get("magFilter", enlarging)),
    )


def _mapping(use: Json | None) -> Mapping | None:
    if use is None:
        return None
    moved = use.get("extensions", {}).get("KHR_texture_transform", {})
    cos, sin = math.cos(moved.get("rotation", 0)), math.sin(moved.get("rotation", 0))
    return Mapping(
        f"TEXCOORD_{moved.get('texCoord', use.get('texCoord', 0))}",
        np.array([[cos, sin], [-sin, cos]]) * moved.get("scale", (1, 1)),  # v points down
        np.array(moved.get("offset", (0, 0))),
    )
