"""The installed package against transformers and diffusers, on tiny checkpoints."""

import copy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import npukit
import pytest
import torch
import transformers

DATA = Path("conformance/goldens/data")
FP32 = {"precision": "fp32"}
IDS = torch.tensor([[0, 0, 0, 9, 4, 30, 7], [5, 11, 23, 8, 40, 3, 17]])
BATCH = {"input_ids": IDS, "attention_mask": (IDS > 0).long()}


def both(kind, name):
    ours = getattr(npukit, f"NPUModel{kind}").from_pretrained(DATA / name, FP32)
    auto = getattr(transformers, f"AutoModel{kind}")
    return ours, auto.from_pretrained(DATA / name, dtype=torch.float32, attn_implementation="eager")


def assert_close(ours, theirs):
    assert ours.shape == theirs.shape
    assert ((ours - theirs).norm(dim=-1) / theirs.norm(dim=-1)).max() < 1e-4


@pytest.fixture(scope="module")
def llama():
    return both("ForCausalLM", "llama")


def test_private_libraries_share_no_symbol_with_the_process():
    libraries = list(Path(npukit.__file__).parent.glob("lib/private/*"))
    symbols = subprocess.check_output(["readelf", "--dyn-syms", "--wide", *libraries], text=True)
    assert " WEAK " in symbols
    assert " UNIQUE " not in symbols


@pytest.mark.parametrize("imports", ["torch, numpy, npukit._core", "npukit._core, numpy, torch"])
def test_either_order_of_imports(imports):
    model = f"npukit.NPUModelForCausalLM.from_pretrained('{DATA}/llama')"
    code = f"import {imports}; {model}(torch.tensor([[3]]))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "name", ["llama", "gpt2", "gemma2", "mixtral", "deepseek_v3", "qwen3_next"]
)
@pytest.mark.parametrize("settings", [{}, {"num_beams": 3}, {"do_sample": True, "top_p": 0.9}])
def test_generate_in_a_padded_batch(name, settings):
    results = []
    for model in both("ForCausalLM", name):
        torch.manual_seed(0)
        results.append(
            model.generate(**BATCH, max_new_tokens=12, pad_token_id=0, **settings).tolist()
        )
    assert results[0] == results[1]


@pytest.mark.parametrize("name", ["t5", "bart"])
def test_encoder_decoders(name):
    ours, theirs = both("ForSeq2SeqLM", name)
    inputs = {key: value.flip(1) for key, value in BATCH.items()}
    settings = {"max_new_tokens": 8, "num_beams": 2}
    assert (
        ours.generate(**inputs, **settings).tolist()
        == theirs.generate(**inputs, **settings).tolist()
    )
    labels = IDS[:, 3:].contiguous()
    assert_close(ours(**inputs, labels=labels).logits, theirs(**inputs, labels=labels).logits)


def test_every_logit_and_the_loss(llama):
    ours, theirs = (model(IDS[1:], labels=IDS[1:]) for model in llama)
    assert_close(ours.logits, theirs.logits)
    assert ours.loss.item() == pytest.approx(theirs.loss.item(), rel=1e-4)


def test_a_cache_outlives_other_calls(llama):
    ours, theirs = llama
    cache = ours(IDS[1:, :4]).past_key_values
    twin = copy.deepcopy(cache)
    ours.generate(**BATCH, max_new_tokens=2)
    for each in (cache, twin):
        assert_close(ours(IDS[1:, 4:], past_key_values=each).logits, theirs(IDS[1:]).logits[:, 4:])


def test_processors_streamers_and_lookup(llama):
    class Streamer(list):
        put = list.append

        def end(self):
            pass

    def evens(ids, scores):
        return scores - 100 * (torch.arange(scores.shape[1]) % 2)

    ours, theirs = llama
    settings = {"max_new_tokens": 20, "logits_processor": [evens]}
    expected = theirs.generate(IDS[1:], **settings).tolist()
    ours.generate(IDS[1:], streamer=(streamer := Streamer()), **settings)
    assert [torch.cat([each.flatten() for each in streamer]).tolist()] == expected
    assert ours.generate(IDS[1:], prompt_lookup_num_tokens=3, **settings).tolist() == expected


def test_threads_share_a_model(llama):
    ours, theirs = llama
    prompts = [IDS[1:, i:] for i in range(4)]
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda ids: ours.generate(ids, max_new_tokens=10).tolist(), prompts)
    assert list(results) == [theirs.generate(ids, max_new_tokens=10).tolist() for ids in prompts]


def test_a_saved_model_is_a_package(llama, tmp_path):
    model = npukit.NPUModelForCausalLM.from_model(llama[1], FP32)
    model.save_pretrained(tmp_path / "out")
    subprocess.run(["npukit", "inspect", tmp_path / "out"], check=True)
    loaded = npukit.NPUModelForCausalLM.from_pretrained(tmp_path / "out")
    assert_close(loaded(IDS[1:]).logits, llama[1](IDS[1:]).logits)


def test_cycles_are_those_of_an_estimate():
    model = npukit.NPUModelForCausalLM.from_pretrained(DATA / "llama")
    model.generate(IDS[1:], min_new_tokens=5, max_new_tokens=5)
    estimate = npukit.estimate(DATA / "llama", prompt_tokens=7, new_tokens=5)
    assert model.simulated.cycles == pytest.approx(estimate["simulated"]["cycles"], abs=1)
    assert model.simulated.profile["ops"]
    assert model.simulated._repr_html_().startswith("<iframe")


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("ForMaskedLM", "bert_masked_lm"),
        ("ForTokenClassification", "roberta_token"),
        ("", "distilbert_base"),
    ],
)
def test_encoders(kind, name):
    ours, theirs = both(kind, name)
    assert_close(ours(IDS[1:])[0], theirs(IDS[1:])[0])


def test_a_model_without_a_family_is_exported_and_saved(tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32}
    theirs = transformers.ViTForImageClassification(transformers.ViTConfig(**sizes)).eval()
    ours = npukit.NPUModelForImageClassification.from_model(theirs, FP32)
    pixels = torch.randn(2, 3, 32, 32)
    for x in (pixels[:1], pixels):
        assert_close(ours(x).logits, theirs(x).logits)
    ours.save_pretrained(tmp_path / "out")
    loaded = npukit.NPUModelForImageClassification.from_pretrained(tmp_path / "out")
    assert_close(loaded(pixels).logits, theirs(pixels).logits)


def test_a_diffusion_pipeline_with_a_controlnet():
    import diffusers

    torch.manual_seed(0)
    sizes = {"block_out_channels": (8, 16), "norm_num_groups": 4, "layers_per_block": 1}
    unet = diffusers.UNet2DConditionModel(
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        cross_attention_dim=16,
        attention_head_dim=2,
        **sizes,
    )
    controlnet = diffusers.ControlNetModel.from_unet(
        unet, conditioning_embedding_out_channels=(4, 8)
    )
    for parameter in controlnet.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    text = transformers.CLIPTextConfig(
        hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        DATA / "llava_next_336", model_max_length=16, pad_token="<|im_end|>"
    )
    pipeline = diffusers.StableDiffusionControlNetPipeline(
        vae=diffusers.AutoencoderKL(
            down_block_types=["DownEncoderBlock2D"] * 2,
            up_block_types=["UpDecoderBlock2D"] * 2,
            **sizes,
        ),
        text_encoder=transformers.CLIPTextModel(text),
        tokenizer=tokenizer,
        unet=unet,
        controlnet=controlnet,
        scheduler=diffusers.DDIMScheduler(),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    )
    image = torch.rand(1, 3, 16, 16)

    def draw():
        noise = torch.Generator().manual_seed(1)
        return pipeline(
            "a cat", image, num_inference_steps=3, generator=noise, output_type="pt"
        ).images

    expected = draw()
    simulated = npukit.offload_pipeline(pipeline, FP32)
    assert (draw() - expected).abs().max() < 1 / 255
    assert simulated().cycles > 0


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda m: m(IDS.float()), "input_ids"),
        (lambda m: m(IDS[0]), "input_ids"),
        (lambda m: m(IDS[None]), "input_ids"),
        (lambda m: m(IDS[:, :0]), "input_ids"),
        (lambda m: m(IDS.tolist()), "input_ids"),
        (lambda m: m(IDS.to(torch.complex64)), "input_ids"),
        (lambda m: m(IDS + 10**6), "1000000"),
        (lambda m: m(IDS + 2**40), "input_ids|token id"),
        (lambda m: m(IDS, attention_mask=IDS[:, :2]), "attention_mask"),
        (lambda m: m(IDS, attention_mask=IDS * 0), "mask"),
        (lambda m: m(inputs_embeds=torch.zeros(1, 2, 3)), "embed"),
        (lambda m: m(IDS, colour=IDS), "colour"),
        (lambda m: m(IDS, output_attentions=True), "output_attentions"),
        (lambda m: m(IDS[:1], past_key_values=m(IDS).past_key_values), "rows"),
        (lambda m: m(IDS).past_key_values.reorder_cache(torch.tensor([9])), "row 9"),
        (lambda m: m.half(), "precision"),
        (
            lambda m: npukit.NPUModelForCausalLM.from_pretrained(
                DATA / "llama", {"precison": "fp32"}
            ),
            "precison",
        ),
        (
            lambda m: npukit.NPUModelForCausalLM.from_pretrained(
                DATA / "llama", {"batch_size": -1}
            ),
            "batch_size",
        ),
        (
            lambda m: npukit.NPUModelForCausalLM.from_pretrained(
                DATA / "llama", {"device": "sim:atim"}
            ),
            "atim",
        ),
        (lambda m: npukit.estimate(DATA / "llama", new_tokns=1), "new-tokns"),
    ],
)
def test_bad_input_is_named(llama, call, named):
    with pytest.raises(
        (ValueError, TypeError, NotImplementedError, FileNotFoundError), match=named
    ):
        call(llama[0])
    assert_close(llama[0](IDS[1:]).logits, llama[1](IDS[1:]).logits)


def test_ctrl_c_ends_a_long_prefill():
    model = npukit.NPUModelForCausalLM.from_pretrained(DATA / "llama", {"max_seq_len": 1 << 20})
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(1)
    with pytest.raises(KeyboardInterrupt):
        model(torch.ones(1, 1 << 19, dtype=torch.int64), logits_to_keep=1)
    signal.signal(signal.SIGALRM, earlier)
    assert model(IDS).logits.isfinite().all()


def test_commands_give_plain_data(tmp_path):
    model = DATA / "llama"
    assert (
        len(
            npukit.sweep(
                model,
                vary={"cores": [2, 4]},
                prompt_tokens=8,
                new_tokens=2,
                output=tmp_path / "s.csv",
            )["points"]
        )
        == 2
    )
    assert npukit.traffic(model, rate=5, count=9, prompt_tokens=8, new_tokens=4)["completed"] == 9
    assert npukit.check(model, precision="fp32")["outcome"] == "pass"
    assert (
        npukit.certify(filter="abi/buffers/copies", output=tmp_path / "out")["counts"]["pass"] == 1
    )
