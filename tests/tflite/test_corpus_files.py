"""Published files keep their custom ops, metadata and label files. `bench score` runs them."""

import collections
import zipfile

from harness import CORPUS, graphkiln, needs_corpus, read_model


def attachments(path):
    model = read_model(path)
    custom_ops = collections.Counter(
        (code.customCode, b"" if op.customOptions is None else bytes(op.customOptions))
        for graph in model.subgraphs
        for op in graph.operators or []
        if (code := model.operatorCodes[op.opcodeIndex]).customCode
    )
    metadata = {
        entry.name.decode(): b""
        if (data := model.buffers[entry.buffer].data) is None
        else bytes(data)
        for entry in model.metadata or []
        if entry.name not in (b"min_runtime_version", b"buffer_location")
    }
    files = {}
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
    return custom_ops, metadata, files


@needs_corpus
def test_nothing_is_lost_without_a_warning(tmp_path):
    result, seen = tmp_path / "result.tflite", collections.Counter()
    for source in sorted(CORPUS.glob("tflite/*/model.tflite")):
        if source.parent.name == "litert-blockwise-quantized":
            # LiteRT aborts on it.
            assert "no kernel" in graphkiln("convert", source, "-o", result, expect=1).stderr
            continue
        warnings = graphkiln("convert", source, "-o", result, "--no-verify").stderr
        custom_ops, metadata, files = attachments(source)
        metadata = {name: data for name, data in metadata.items() if f"'{name}'" not in warnings}
        assert attachments(result) == (custom_ops, metadata, files), source
        seen.update(custom_ops=bool(custom_ops), metadata=bool(metadata), files=bool(files))
    assert min(seen.values()) > 0, seen
