import moderngl
import pytest


@pytest.fixture(scope="module")
def gl():
    context = moderngl.create_context(standalone=True, backend="egl")
    yield context
    context.release()
