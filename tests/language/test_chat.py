"""Bundles on LiteRT-LM itself."""

import json

import numpy as np
import pytest
from checkpoints import CONFIGS, Session, add_tokenizer, save, weights_of
from harness import convert, graphkiln, load

litert_lm = pytest.importorskip("litert_lm")
litert_lm.set_min_log_severity(litert_lm.LogSeverity.ERROR)

SIZES = ("--context", 200, "--prefill", 16)
TURN = "{{ ('<|user|>' if m.role == 'user' else '<|bot|>') + m['content'] + '<|end|>\\n' }}"
PROMPT = "{% if add_generation_prompt %}<|bot|>{% endif %}"
TEMPLATE = "{% for m in messages %}" + TURN + "{% endfor %}" + PROMPT


def bundle(tmp_path, *flags, weights=None, **settings):
    folder = add_tokenizer(save(tmp_path / "model", CONFIGS["mistral"], weights), **settings)
    return convert(folder, tmp_path / "m.litertlm", *SIZES, *flags)


def engine_of(path):
    backend = litert_lm.Backend.CPU(thread_count=1)
    return litert_lm.Engine(str(path), backend=backend, cache_dir=":nocache")


def parrot():
    """Weights that answer `<|bot|>` with `ok<|end|>`: each token alone decides the next."""
    weights = weights_of(CONFIGS["mistral"])
    for name in weights:
        if "o_proj" in name or "down_proj" in name or "lm_head" in name:
            weights[name] *= 0
    for token, successor in [(5, 20), (20, 16), (16, 3)]:
        weights["lm_head.weight"][successor] = weights["model.embed_tokens.weight"][token]
    return weights


@pytest.mark.parametrize("flags", [(), ("--quantize", "dynamic"), ("--quantize", "int4")])
def test_a_conversation_stops_at_the_end_of_each_turn(flags, tmp_path):
    path = bundle(tmp_path, *flags, weights=parrot(), chat_template=TEMPLATE)
    with engine_of(path) as engine, engine.create_conversation() as chat:
        assert [str(chat.send_message(message)) for message in ("hi", "and")] == ["ok", "ok"]
        whole = "<|user|>hi<|end|>\n<|bot|>ok<|end|>\n<|user|>and<|end|>\n<|bot|>ok<|end|>"
        assert chat.token_count == len(engine.tokenize(whole))


def test_the_runtime_writes_what_the_signatures_predict(tmp_path):
    weights = weights_of(CONFIGS["mistral"])
    weights["lm_head.weight"][:6] = 0
    path = bundle(tmp_path, weights=weights)
    session = Session(load(convert(path, tmp_path / "m.tflite")))
    prompt = "the quick brown fox jumps over the lazy dog. " * 4 + "the end"
    with engine_of(path) as engine, engine.create_conversation(max_output_tokens=8) as chat:
        tokens = engine.tokenize("<s>" + prompt)
        session.prefill(tokens[:-1], 16)
        for _ in range(8):
            tokens.append(int(np.argmax(session.decode(tokens[-1:]))))
        assert str(chat.send_message(prompt)) == engine.detokenize(tokens[-8:])


@pytest.mark.parametrize(
    "template",
    [
        TEMPLATE.replace("{% endif %}", "{% else %}{{ eos_token }}{% endif %}"),
        TEMPLATE.replace("m['content']", "('thought' if loop.last else '') + m['content']"),
    ],
    ids=["ends-the-text", "keeps-the-last-thought"],
)
def test_a_template_that_treats_the_last_reply_apart_gets_a_second_turn(template, tmp_path):
    path = bundle(tmp_path, weights=parrot(), chat_template=template)
    with engine_of(path) as engine, engine.create_conversation() as chat:
        assert [str(chat.send_message(message)) for message in ("hi", "and")] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("template", "rendered"),
    [
        ("{{ messages[0].content + eos_token }}\n", "hi</s>"),
        ("{{ messages[0].get('role').upper() }} .get(x)", "USER .get(x)"),
        ("{{ messages[0].get('name', 'none') ~ (messages[0].get('x') is none) }}", "nonetrue"),
        ("{{ [1] | tojson(indent=4) }}", "[1]"),
        ([{"name": "tools", "template": "a"}, {"name": "default", "template": "b"}], "b"),
    ],
)
def test_templates_for_python_render(template, rendered, tmp_path):
    path = bundle(tmp_path, chat_template=template)
    with engine_of(path) as engine, engine.create_conversation() as chat:
        assert chat.render_message_to_string("hi") == rendered


@pytest.mark.parametrize(
    ("settings", "start", "tokens"),
    [
        ({"chat_template": "{{- bos_token }}" + TEMPLATE}, 1, 10),
        ({"chat_template": "{{ bos_token }}" + TEMPLATE, "marks_first_word": True}, None, 10),
        ({"chat_template": TEMPLATE}, None, 9),
    ],
)
def test_the_start_token_comes_once_if_the_template_has_it(settings, start, tokens, tmp_path):
    path = bundle(tmp_path, weights=parrot(), **settings)
    assert json.loads(graphkiln("inspect", path, "--json").stdout)["bundle"]["start_token"] == start
    with engine_of(path) as engine, engine.create_conversation() as chat:
        chat.send_message("hi")
        assert chat.token_count == tokens


def test_a_tokeniser_that_was_saved_with_truncation_keeps_whole_prompts(tmp_path):
    folder = add_tokenizer(save(tmp_path, CONFIGS["mistral"]))
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["truncation"] = {"max_length": 4, "strategy": "LongestFirst", "stride": 0}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    with engine_of(convert(folder, tmp_path / "m.litertlm", *SIZES)) as engine:
        assert engine.tokenize("abcdef") == [6, 7, 8, 9, 10, 11]


def test_the_folder_says_how_to_sample(tmp_path):
    def reply(**settings):
        (tmp_path / "model").mkdir(exist_ok=True)
        (tmp_path / "model" / "generation_config.json").write_text(json.dumps(settings))
        path = bundle(tmp_path, weights=parrot(), chat_template=TEMPLATE)
        with engine_of(path) as engine, engine.create_conversation(max_output_tokens=20) as chat:
            return str(chat.send_message("hi"))

    assert reply(do_sample=True, temperature=50.0, top_k=1) == "ok"
    assert reply(do_sample=False, temperature=50.0) == "ok"
    assert reply(do_sample=True, temperature=50.0) != "ok"
