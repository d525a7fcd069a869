import sys

import moderngl
import pytest


@pytest.fixture(scope="module")
def gl():
    backend = {"backend": "egl"} if sys.platform == "linux" else {}
    context = moderngl.create_context(standalone=True, **backend)
    yield context
    context.release()
