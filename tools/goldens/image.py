"""Writes models/image/testdata: sample pictures, and what Pillow and transformers make of images.

    tools/oracle -m tools.goldens.image

npukit matches them bit for bit, so a result is kept as its shape and CRC-32.
"""

import copy
import io
import json
import random
import tempfile
import zlib
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import PIL
import torch
import transformers
from PIL import Image
from safetensors.numpy import save_file
from transformers.image_utils import load_image
from transformers.models.gemma3.image_processing_pil_gemma3 import Gemma3ImageProcessorPil
from transformers.models.idefics3.image_processing_pil_idefics3 import Idefics3ImageProcessorPil
from transformers.models.llava_next import modeling_llava_next
from transformers.models.llava_next.image_processing_pil_llava_next import (
    LlavaNextImageProcessorPil,
)
from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import Qwen2VLImageProcessorPil

from tools.goldens import image_files

type Json = dict[str, Any]
type Size = tuple[int, int]

FOLDER = Path("models/image/testdata")
SAMPLES = {"landscape.jpg": (427, 640), "portrait.png": (500, 301), "panorama.jpg": (211, 1100)}
NOISE_SIZES = [(1, 1), (32, 32), (33, 97), (97, 33), (64, 65), (150, 211), (700, 3), (2, 500)]
PINPOINTS = [[336, 672], [672, 336], [672, 672], [1008, 336], [336, 1008]]
SMALL_PINPOINTS = [[h * 15, w * 15] for h in range(1, 5) for w in range(1, 5)]

LLAVA_NEXT_CONFIGS: list[Json] = [
    {"size": {"shortest_edge": 336}, "crop_size": {"height": 336, "width": 336}},
    {"size": 15, "crop_size": 15, "image_grid_pinpoints": SMALL_PINPOINTS, "resample": 1},
    {
        "size": {"height": 32, "width": 32},
        "crop_size": {"height": 32, "width": 32},
        "image_grid_pinpoints": [[32, 64], [64, 32], [64, 64]],
        "image_mean": [0.1, 0.2, 0.3],
        "image_std": 0.25,
        "do_center_crop": False,
    },
]
GEMMA3_CONFIGS: list[Json] = [
    {},
    {"size": {"height": 896, "width": 896}, "do_pan_and_scan": None, "do_convert_rgb": None},
    {"size": 28, "resample": 3, "do_normalize": False, "rescale_factor": 0.01},
    {"size": [30, 30], "resample": 0, "do_rescale": False},
]
PAN_AND_SCAN_CONFIGS: list[Json] = [
    {
        "size": 16,
        "do_pan_and_scan": True,
        "pan_and_scan_min_crop_size": crop_size,
        "pan_and_scan_max_num_crops": crops,
        "pan_and_scan_min_ratio_to_activate": ratio,
    }
    for crop_size, crops, ratio in [(256, 4, 1.2), (30, 3, 1.45), (2, 7, 1.0)]
]
QWEN_VL_CONFIGS: list[Json] = [
    # First, since transformers writes `min_pixels` and `max_pixels` into its class's defaults.
    {},
    {"min_pixels": 3136, "max_pixels": 12845056},
    {"size": {"shortest_edge": 65536, "longest_edge": 16777216}, "patch_size": 16}
    | {"image_mean": [0.5, 0.5, 0.5], "image_std": [0.5, 0.5, 0.5]},
    {"size": {"shortest_edge": 1, "longest_edge": 9}, "min_pixels": 9000, "max_pixels": 9000},
    # 33, 97 and 211 pixels are ties between two counts of tokens.
    {"size": {"shortest_edge": 4, "longest_edge": 40000}, "patch_size": 1, "resample": 2},
    {"size": {"shortest_edge": 500, "longest_edge": 700}, "patch_size": 3}
    | {"merge_size": 3, "temporal_patch_size": 1},
]
IDEFICS3_CONFIGS: list[Json] = [
    {},
    {"size": {"longest_edge": 2048}, "max_image_size": {"longest_edge": 512}},
    {"size": {"longest_edge": 99}, "max_image_size": {"longest_edge": 20}, "resample": 3},
    {"size": {"longest_edge": 15}, "max_image_size": {"longest_edge": 20}},
    {"size": {"height": 30, "width": 50}, "max_image_size": {"longest_edge": 20}},
    {"do_resize": False, "max_image_size": {"longest_edge": 64}},
    {"size": {"longest_edge": 4200}, "do_image_splitting": False, "resample": 0},
]


def crc(array: Any) -> int:
    return zlib.crc32(np.ascontiguousarray(array).tobytes())


def decode_case(name: str, file: bytes) -> Json:
    pixels = np.array(load_image(Image.open(io.BytesIO(file))))
    return {"name": name, "size": pixels.shape[:2], "crc": crc(pixels)}


def random_size(generator: random.Random, longest: int) -> Size:
    return generator.randint(1, longest), generator.randint(1, longest)


def resize_cases() -> list[Json]:
    generator = random.Random(0)
    pairs = [(random_size(generator, 120), random_size(generator, 120)) for _ in range(24)]
    pairs += [((1, 1), (5, 7)), ((40, 30), (1, 1)), ((40, 30), (40, 9)), ((40, 30), (77, 30))]
    pairs += [((60, 90), (20, 30)), ((20, 30), (70, 45)), ((900, 4), (31, 17)), ((4, 900), (9, 9))]
    cases = []
    for source, (height, width) in pairs:
        image = image_files.noise(*source)
        crcs = [crc(image.resize((width, height), resample)) for resample in range(6)]
        cases.append({"from": source, "to": (height, width), "crcs": crcs})
    return cases


def processor_case(kind: Any, file: str, config: Json) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, file).write_text(json.dumps(config))
        processor = kind.from_pretrained(folder)
    inputs: list[str | Size] = [*SAMPLES, *NOISE_SIZES]
    results: list[Json] = []
    for each in inputs:
        image = (
            load_image(str(FOLDER / each)) if isinstance(each, str) else image_files.noise(*each)
        )
        try:
            pixels = processor(image, return_tensors="np")["pixel_values"].astype(np.float32)
        except ValueError as error:
            results.append({"input": each, "refused": str(error)})
            continue
        # Qwen's patches and Gemma's crops have no axis for the batch.
        if kind is not Qwen2VLImageProcessorPil and not processor.to_dict().get("do_pan_and_scan"):
            pixels = pixels[0]
        results.append({"input": each, "shape": pixels.shape, "crc": crc(pixels)})
    return {"file": file, "config": config, "results": results}


def processor_cases(kind: Any, configs: list[Json]) -> list[Json]:
    """Each config in transformers 4's place, and the last also as transformers 5 saves it."""
    cases = [processor_case(kind, "preprocessor_config.json", config) for config in configs]
    nested = {"image_processor": json.loads(kind(**copy.deepcopy(configs[-1])).to_json_string())}
    return [*cases, processor_case(kind, "processor_config.json", nested)]


def anyres_sweep(pinpoints: list[list[int]], tile: int, patch: int) -> Any:
    """Rows of height, width, tiles, tokens and CRC, from packing features that hold their index."""
    generator = random.Random(tile)
    sizes = [
        random_size(generator, longest) for longest in (tile, 4 * tile, 5000) for _ in range(100)
    ]
    sides = (1, 2, tile - 1, tile, tile + 1, 2 * tile, 3 * tile, 480, 640, 1080, 1920, 10000)
    sizes += [(height, width) for height in sides for width in sides]
    vision = SimpleNamespace(image_size=tile, patch_size=patch)
    model = SimpleNamespace(
        config=SimpleNamespace(vision_config=vision, image_grid_pinpoints=pinpoints)
    )
    rows = []
    for size in sizes:
        tiles = modeling_llava_next.image_size_to_num_patches(size, pinpoints, tile)
        features = torch.arange(tiles * (tile // patch) ** 2).view(tiles, -1, 1)
        packed, lengths = modeling_llava_next.LlavaNextModel.pack_image_features(
            model, [features], torch.tensor([size]), "default", torch.tensor([-1])
        )
        rows.append([*size, tiles, int(lengths[0]), crc(packed[0].to(torch.int32).numpy())])
    return np.array(rows, dtype=np.int64)


def main() -> None:
    for name, size in SAMPLES.items():
        image_files.scene(*size).save(FOLDER / name, optimize=True)
    valid = image_files.valid_files()
    arrays = {
        name: np.frombuffer(file, dtype=np.uint8)
        for name, file in [*valid, *image_files.files_past_limits()]
    }
    anyres = []
    for pinpoints, tile, patch in [(PINPOINTS, 336, 14), (SMALL_PINPOINTS, 15, 4)]:
        name = f"anyres_{tile}"
        arrays[name] = anyres_sweep(pinpoints, tile, patch)
        anyres.append(
            {
                "image_grid_pinpoints": pinpoints,
                "tile_size": tile,
                "patch_size": patch,
                "sweep": name,
            }
        )
    goldens: dict[str, list[Json]] = {
        "made_with": [{"pillow": PIL.__version__, "transformers": transformers.__version__}],
        "decode": [decode_case(name, file) for name, file in valid],
        "resize": resize_cases(),
        "llava_next": processor_cases(LlavaNextImageProcessorPil, LLAVA_NEXT_CONFIGS),
        "gemma3": processor_cases(Gemma3ImageProcessorPil, GEMMA3_CONFIGS),
        "pan_and_scan": processor_cases(Gemma3ImageProcessorPil, PAN_AND_SCAN_CONFIGS),
        "qwen_vl": processor_cases(Qwen2VLImageProcessorPil, QWEN_VL_CONFIGS),
        "idefics3": processor_cases(Idefics3ImageProcessorPil, IDEFICS3_CONFIGS),
        "anyres": anyres,
    }
    sections = (
        f'"{kind}": [\n' + ",\n".join(map(json.dumps, cases)) + "]"
        for kind, cases in goldens.items()
    )
    (FOLDER / "goldens.json").write_text("{" + ",\n".join(sections) + "}\n")
    save_file(arrays, FOLDER / "goldens.safetensors", metadata=goldens["made_with"][0])


if __name__ == "__main__":
    main()
