"""Each kind of local model on a real CUDA GPU, beside the CPU. The weights are random."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from discovery.models.choices import ask_log_odds, choice_request
from discovery.models.local import chat
from discovery.models.local.embedding import SentenceEmbedder
from discovery.models.local.entailment import EntailmentModel
from discovery.models.protocols import Message, Request, entailment_request

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")

TEXTS = ["the market is too loud", "the shops gain", "the market is good and the shops gain too"]
WORDS = ["[PAD]", "[UNK]", "Yes", "No", *sorted(set(" ".join(TEXTS).split()))]
SIZES = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2}


def saved(folder, auto, kind, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(WORDS), num_attention_heads=4, pad_token_id=0, **SIZES, **settings
    )
    auto.from_config(config).save_pretrained(folder)
    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=words,
        pad_token="[PAD]",
        model_max_length=512,
        chat_template="{% for turn in messages %}{{ turn.content }} {% endfor %}",
    ).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(("large", "dtype"), [(1e9, torch.float32), (0, torch.bfloat16)])
def test_a_chat_model_answers_as_on_the_cpu(tmp_path, monkeypatch, large, dtype):
    name = saved(tmp_path, transformers.AutoModelForCausalLM, "granite", initializer_range=0.1)
    choices = [choice_request([Message("user", text)], "Yes", "No") for text in TEXTS]
    on_cpu = chat.LocalChat(name, "cpu")
    expected = ask_log_odds(on_cpu, choices, "Asking")
    monkeypatch.setattr(chat, "_LARGE", large)
    on_gpu = chat.LocalChat(name)
    assert ask_log_odds(on_gpu, choices, "Asking") == pytest.approx(expected, abs=0.1)
    assert (on_gpu.model.device.type, on_gpu.model.dtype) == ("cuda", dtype)
    assert on_cpu.model.device.type == "cpu"
    replies = dict(on_gpu.complete([Request((Message("user", text),), 5) for text in TEXTS]))
    assert all(replies[number].output_tokens for number in range(len(TEXTS)))


def test_an_entailment_model_answers_as_on_the_cpu(tmp_path):
    auto, labels = transformers.AutoModelForSequenceClassification, {0: "entailment", 1: "other"}
    name = saved(tmp_path, auto, "bert", id2label=labels, initializer_range=0.3)
    requests = [entailment_request(text, TEXTS[1]) for text in TEXTS]
    on_gpu, on_cpu = EntailmentModel(name), EntailmentModel(name, "cpu")
    ours, expected = ({n: float(r.text) for n, r in m.complete(requests)} for m in (on_gpu, on_cpu))
    assert ours == pytest.approx(expected, abs=0.05)
    assert on_gpu._loaded[0].device.type == "cuda"


def test_an_embedder_answers_as_on_the_cpu(tmp_path):
    name = saved(tmp_path, transformers.AutoModel, "bert")
    on_gpu = SentenceEmbedder(name)
    assert on_gpu.embed(TEXTS) == pytest.approx(
        SentenceEmbedder(name, "cpu").embed(TEXTS), abs=1e-3
    )
    assert on_gpu._model.device.type == "cuda"
