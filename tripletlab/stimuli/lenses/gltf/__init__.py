"""Reads glTF 2.0 scenes: `file` the container, `materials` the surfaces, `meshes` the triangles."""
