import functools

import harness
import pytest
from formats import DEFAULT, FORMATS, NET


@pytest.fixture(params=FORMATS)
def form(request):
    return FORMATS[request.param]


@pytest.fixture
def save(form, tmp_path):
    """Saves a net as the default signature, and others under their keywords, in `model`."""

    def saved(net, **others):
        (tmp_path / "model").mkdir()
        return form.save(tmp_path / "model", {DEFAULT: net, **others})

    return saved


@pytest.fixture(scope="session")
def saved_once(tmp_path_factory):
    return functools.cache(lambda form: form.save(tmp_path_factory.mktemp("net"), {DEFAULT: NET}))


@pytest.fixture
def source(form, saved_once):
    """`NET`, which the tests share."""
    return saved_once(form)


@pytest.fixture
def convert(tmp_path):
    return lambda source, *flags: harness.convert(source, tmp_path / "result.tflite", *flags)


@pytest.fixture
def refusal(tmp_path):
    return lambda source, *flags: harness.refusal(source, tmp_path / "refused.tflite", *flags)
